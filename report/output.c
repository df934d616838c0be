#include "report/output.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { FIRST_LINES = 8, LAST_LINES = 24, LONGEST_LINE = 400, LABEL_WIDTH = 11 };

/* Whether `text` ends in `mark`, which is then cut off. GitHub's runner compares by the rules of a
 * language, in which many characters count for nothing, so all beyond ASCII are passed over. */
static bool cut_mark(const char *text, size_t *size, char mark) {
    while (*size > 0 && !isascii(text[*size - 1]))
        --*size;
    if (*size == 0)
        return false;
    --*size;
    return text[*size] == mark;
}

static bool ends_in_two_hashes(const Buf *text) {
    size_t size = text->size;
    if (!cut_mark(text->data, &size, '#'))
        return false;
    return cut_mark(text->data, &size, '#');
}

static bool may_count_as_blank(char byte) {
    return isblank((unsigned char)byte) || !isascii(byte);
}

static bool last_line_is_lone_colon(const Buf *text) {
    size_t size = text->size;
    if (!cut_mark(text->data, &size, ':'))
        return false;
    while (size > 0 && may_count_as_blank(text->data[size - 1]))
        size--;
    return size == 0 || text->data[size - 1] == '\n';
}

/* GitHub's runner takes "##[" anywhere in a line, and "::" after nothing but white space. */
static bool would_open_command(const Buf *text, char next) {
    if (next == '[')
        return ends_in_two_hashes(text);
    return next == ':' && last_line_is_lone_colon(text);
}

void out_inert(Out *out, const char *bytes, size_t size, Spelling spelling) {
    static const char *const COLONS[] = {
        [SPELL_TEXT] = "\\x3a", [SPELL_JSON] = "\\u003a", [SPELL_XML] = "&#58;"};
    static const char *const BRACKETS[] = {
        [SPELL_TEXT] = "\\x5b", [SPELL_JSON] = "\\u005b", [SPELL_XML] = "&#91;"};
    size_t added = 0;
    for (size_t at = 0; at < size; at++) {
        if (bytes[at] != ':' && bytes[at] != '[')
            continue;
        /* A command may have begun in an earlier call, so the test looks at all of the output. */
        buf_add(&out->text, bytes + added, at - added);
        added = at;
        if (would_open_command(&out->text, bytes[at])) {
            buf_puts(&out->text, bytes[at] == '[' ? BRACKETS[spelling] : COLONS[spelling]);
            added++;
        }
    }
    buf_add(&out->text, bytes + added, size - added);
}

static void add_clean(Out *out, const char *bytes, size_t size, TextShape shape) {
    SCOPED_POOL(local);
    Buf clean = buf_new(local);
    text_add_clean(&clean, bytes, size, shape);
    out_inert(out, clean.data, clean.size, SPELL_TEXT);
}

static void add_styled(Out *out, Style style, const char *text, size_t size, TextShape shape) {
    static const char *const CODES[] = {[STYLE_BOLD] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_GOOD] = "1;32",
                                        [STYLE_BAD] = "1;31",
                                        [STYLE_WARNING] = "1;33"};
    const bool is_styled = out->has_colour && style != STYLE_PLAIN;
    if (is_styled)
        buf_printf(&out->text, "\033[%sm", CODES[style]);
    add_clean(out, text, size, shape);
    if (is_styled)
        buf_puts(&out->text, "\033[0m");
}

PRINTF_LIKE(3, 0)
static void add_formatted(Out *out, Style style, const char *format, va_list arguments) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    buf_vprintf(&text, format, arguments);
    add_styled(out, style, text.data, text.size, TEXT_ONE_LINE);
}

void out_part(Out *out, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(out, style, format, arguments);
    va_end(arguments);
}

void out_line(Out *out, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(out, style, format, arguments);
    va_end(arguments);
    out_gap(out);
}

void out_gap(Out *out) {
    buf_puts(&out->text, "\n");
}

void out_heading(Out *out, const char *heading) {
    out_gap(out);
    out_line(out, STYLE_BOLD, "%s", heading);
}

void out_label(Out *out, const char *label) {
    out_part(out, STYLE_FAINT, "  %-*s ", LABEL_WIDTH, label);
}

void out_field(Out *out, const char *label, const char *text) {
    out_label(out, label);
    out_line(out, STYLE_PLAIN, "%s", text);
}

Strings out_clip(Pool *pool, const char *words) {
    const Strings lines = strings_split(pool, words, '\n');
    Strings kept = {0};
    for (size_t i = 0; i < lines.count; i++) {
        if (i == FIRST_LINES && lines.count > FIRST_LINES + LAST_LINES + 1) {
            VEC_PUSH(pool, &kept,
                     pool_printf(pool, "[... %zu more lines ...]",
                                 lines.count - FIRST_LINES - LAST_LINES));
            i = lines.count - LAST_LINES;
        }
        const char *line = lines.items[i];
        if (strlen(line) > LONGEST_LINE)
            line =
                pool_printf(pool, "%.*s [...]", (int)text_valid_length(line, LONGEST_LINE), line);
        VEC_PUSH(pool, &kept, line);
    }
    return kept;
}

void out_code(Out *out, int indent, Style style, const char *line) {
    out_part(out, STYLE_FAINT, "%*s| ", indent, "");
    add_styled(out, style, line, strcspn(line, "\n"), TEXT_LINES);
    out_gap(out);
}

void out_quote(Out *out, int indent, const char *words) {
    SCOPED_POOL(local);
    const Strings lines = out_clip(local, words);
    EACH (line, lines)
        out_code(out, indent, STYLE_PLAIN, *line);
}

static int add_dumped(const char *bytes, size_t size, void *out) {
    out_inert(out, bytes, size, SPELL_JSON);
    return 0;
}

void out_json(Out *out, json_t *value) {
    out_json_part(out, "", value);
    out_gap(out);
}

void out_json_part(Out *out, const char *before, json_t *value) {
    buf_puts(&out->text, before);
    if (json_dump_callback(value, add_dumped, out, JSON_ENSURE_ASCII | JSON_COMPACT) != 0)
        die("cannot write a JSON value");
    json_decref(value);
}
