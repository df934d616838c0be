#include "report/out.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { FIRST_LINES = 8, LAST_LINES = 24, LONGEST_LINE = 400, MOST_LISTED = 12, LABEL_WIDTH = 11 };

static void add_styled(Out *out, Style style, const Buf *text) {
    static const char *const CODES[] = {[STYLE_BOLD] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_GOOD] = "1;32",
                                        [STYLE_BAD] = "1;31",
                                        [STYLE_WARNING] = "1;33"};
    const bool is_styled = out->has_colour && style != STYLE_PLAIN;
    if (is_styled)
        buf_printf(&out->text, "\033[%sm", CODES[style]);
    text_add_clean(&out->text, text->data, text->size, TEXT_ONE_LINE);
    if (is_styled)
        buf_puts(&out->text, "\033[0m");
}

PRINTF_LIKE(3, 0)
static void add_formatted(Out *out, Style style, const char *format, va_list arguments) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    buf_vprintf(&text, format, arguments);
    add_styled(out, style, &text);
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

void out_label(Out *out, const char *label) {
    out_part(out, STYLE_FAINT, "  %-*s ", LABEL_WIDTH, label);
}

void out_quote(Out *out, int indent, const char *words) {
    SCOPED_POOL(local);
    const Strings lines = strings_split(local, words, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        if (i == FIRST_LINES && lines.count > FIRST_LINES + LAST_LINES + 1) {
            out_line(out, STYLE_FAINT, "%*s| [... %zu more lines ...]", indent, "",
                     lines.count - FIRST_LINES - LAST_LINES);
            i = lines.count - LAST_LINES;
        }
        const char *line = lines.items[i];
        const size_t length = strlen(line);
        const size_t shown = length > LONGEST_LINE ? text_valid_length(line, LONGEST_LINE) : length;
        out_part(out, STYLE_FAINT, "%*s| ", indent, "");
        text_add_clean(&out->text, line, shown, TEXT_LINES);
        out_line(out, STYLE_PLAIN, "%s", shown < length ? " [...]" : "");
    }
}

static int add_dumped(const char *bytes, size_t size, void *text) {
    buf_add(text, bytes, size);
    return 0;
}

void out_json(Out *out, json_t *value) {
    out_json_part(out, "", value);
    out_gap(out);
}

void out_json_part(Out *out, const char *before, json_t *value) {
    buf_puts(&out->text, before);
    if (json_dump_callback(value, add_dumped, &out->text, JSON_ENSURE_ASCII | JSON_COMPACT) != 0)
        die("cannot write a JSON value");
    json_decref(value);
}

const char *out_list(Pool *pool, const Strings *items) {
    if (items->count <= MOST_LISTED + 1)
        return strings_join(pool, items, ", ");
    const Strings first = {.items = items->items, .count = MOST_LISTED};
    return pool_printf(pool, "%s and %zu more", strings_join(pool, &first, ", "),
                       items->count - MOST_LISTED);
}

const char *out_flatten(Pool *pool, const char *text) {
    char *spaced = pool_printf(pool, "%s", text);
    for (char *at = spaced; *at; at++)
        if (isspace((unsigned char)*at))
            *at = ' ';
    const Strings words = strings_split(pool, spaced, ' ');
    return strings_join(pool, &words, " ");
}
