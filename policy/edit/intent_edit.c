#include "policy/edit/intent_edit.h"

#include "policy/intent/gherkin.h"
#include "policy/intent/label.h"
#include "policy/intent/markdown.h"
#include "policy/intent/openspec.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

/* Lines to put after so many of the file's. */
typedef struct {
    size_t after;
    const char *lines;
} Insertion;

typedef VEC(Insertion) Insertions;

bool intent_is_new_id(const char *id) {
    SCOPED_POOL(local);
    const Label label = label_read(local, pool_printf(local, "%s: It holds.", id));
    return label.form == LABEL_COLON && same(label.id, id) && label.spelling != SPELLING_MISTYPED;
}

/* The length of "- " or "12. " at the start of a line; 0 if it has neither. */
static size_t marker_length(const char *line) {
    size_t length = strspn(line, DIGITS);
    if (line[length] == '\0' || !strchr(length > 0 ? ".)" : "-*+", line[length]))
        return 0;
    const size_t gap = strspn(line + length + 1, " \t");
    return gap > 0 ? length + 1 + gap : 0;
}

/* The last list item whose ID starts as `id` does, or else the last of any; NULL if there is none.
 */
static const Promise *find_model(const Intent *intent, const Strings *lines, const char *id) {
    const Promise *last = NULL;
    const Promise *relative = NULL;
    const size_t family = strcspn(id, DIGITS);
    EACH (promise, intent->promises) {
        const char *line = lines->items[promise->line - 1];
        if (marker_length(line) == 0 || !strstr(line, promise->id))
            continue;
        last = promise;
        if (strcspn(promise->id, DIGITS) == family && strncmp(promise->id, id, family) == 0)
            relative = promise;
    }
    return relative ? relative : last;
}

static bool is_blank(const char *line) {
    return line[strspn(line, " \t")] == '\0';
}

/* The number of the last line of the item that starts on line `first`. */
static size_t item_end(const Strings *lines, size_t first) {
    size_t end = first;
    for (size_t next = first; next < lines->count; next++) {
        const char *line = lines->items[next];
        if (is_blank(line))
            continue;
        const bool runs_on = next == end && marker_length(line) == 0 && !strchr("#<>-", line[0]);
        if (!isblank((unsigned char)line[0]) && !runs_on)
            break;
        end = next + 1;
    }
    return end;
}

/* `model` with another number, ID and sentence, and its box empty. */
static const char *item_like(Pool *pool, const char *model, const char *model_id, const char *id,
                             const char *sentence) {
    const char *rest = model + marker_length(model);
    const char *named = strstr(model, model_id);
    const char *after = named + strlen(model_id);
    const char *marker = model;
    uint64_t number = 0;
    Buf item = buf_new(pool);
    if (text_number(model, INT32_MAX, &number, &marker))
        buf_printf(&item, "%d", (int)(number % INT32_MAX) + 1);
    else
        marker = model;
    buf_add(&item, marker, (size_t)(rest - marker));
    if (starts_with(rest, "[ ] ") || strncasecmp(rest, "[x] ", 4) == 0) {
        buf_puts(&item, "[ ] ");
        rest += 4;
    }
    const size_t opening = strspn(rest, "*_`");
    const size_t closing = strspn(after, "*_`:");
    const bool is_closed = closing - (memchr(after, ':', closing) != NULL) == opening;
    if (rest + opening == named && closing > 0 && is_closed)
        buf_printf(&item, "%.*s%s%.*s %s\n", (int)opening, rest, id, (int)closing, after, sentence);
    else
        buf_printf(&item, "%s: %s\n", id, sentence);
    return item.data;
}

/* Markdown would read "__init__" as "init", and "2*3*4" as "234". */
static const char *spell_in_markdown(Pool *pool, const char *sentence) {
    SCOPED_POOL(local);
    Buf line = buf_new(local);
    buf_printf(&line, "G1: %s", sentence);
    const char *read = markdown_plain(local, markdown_words(local, markdown_parse(local, &line)));
    if (same(read, line.data))
        return sentence;
    Buf escaped = buf_new(pool);
    for (const char *at = sentence; *at; at++)
        buf_printf(&escaped, "%s%c", strchr("\\`*_[<&", *at) ? "\\" : "", *at);
    return escaped.data;
}

/* The best first. */
static Insertions markdown_insertions(Pool *pool, const Intent *intent, const char *id,
                                      const char *sentence) {
    const Strings lines = markdown_split(pool, intent->text.data, '\n');
    const Promise *model = find_model(intent, &lines, id);
    Insertions all = {0};
    if (model) {
        const size_t end = item_end(&lines, model->line);
        const char *item = item_like(pool, lines.items[model->line - 1], model->id, id, sentence);
        const bool is_loose = model > intent->promises.items &&
                              is_blank(lines.items[model->line - 2]) &&
                              item_end(&lines, model[-1].line) + 2 == model->line &&
                              marker_length(lines.items[model[-1].line - 1]) > 0;
        VEC_PUSH(pool, &all,
                 (Insertion){end, pool_printf(pool, "%s%s", is_loose ? "\n" : "", item)});
    }
    const bool is_openspec = openspec_read(pool, &intent->text).found.count > 0;
    const char *entry = is_openspec ? pool_printf(pool, "### Requirement: %s\n\n%s\n", id, sentence)
                                    : pool_printf(pool, "- %s: %s\n", id, sentence);
    if (is_openspec)
        VEC_PUSH(pool, &all, (Insertion){SIZE_MAX, pool_printf(pool, "\n%s", entry)});
    /* The file may end in what is out of scope, under a heading of any level. */
    if (intent->text.size > 0)
        VEC_PUSH(pool, &all,
                 (Insertion){SIZE_MAX, pool_printf(pool, "\n## Promises\n\n%s", entry)});
    const char *gap = intent->text.size > 0 ? "\n" : "";
    VEC_PUSH(pool, &all,
             (Insertion){SIZE_MAX, pool_printf(pool, "%s# Promises\n\n%s", gap, entry)});
    return all;
}

static Buf inserted(Pool *pool, const Buf *bytes, Insertion insertion) {
    const char *line_end = strstr(bytes->data, "\r\n") ? "\r\n" : "\n";
    const char *at = bytes->data;
    Buf edited = buf_new(pool);
    for (size_t line = 0; line < insertion.after && *at; line++) {
        at += strcspn(at, "\r\n");
        at += starts_with(at, "\r\n") + (*at != '\0');
    }
    buf_add(&edited, bytes->data, (size_t)(at - bytes->data));
    if (at > bytes->data && !strchr("\r\n", at[-1]))
        buf_puts(&edited, line_end);
    for (const char *byte = insertion.lines; *byte; byte++)
        if (*byte == '\n')
            buf_puts(&edited, line_end);
        else
            buf_add(&edited, byte, 1);
    buf_puts(&edited, at);
    return edited;
}

static bool adds_only(const Intent *before, const Intent *after, const char *id) {
    EACH (promise, before->promises) {
        const Promise *kept = intent_find(after, promise->id);
        if (!kept || !same(kept->text, promise->text))
            return false;
    }
    return after->promises.count == before->promises.count + 1 && intent_find(after, id);
}

bool intent_append(Pool *pool, const char *file, const Buf *bytes, const char *id,
                   const char *sentence, Buf *edited, Error *error) {
    SCOPED_POOL(local);
    Buf text;
    if (!intent_files_normalize(local, file, bytes, &text, error))
        return false;
    if (intent_files_is_gherkin(file)) {
        const char *keyword = gherkin_scenario_keyword(local, &text);
        const char *lines = pool_printf(local, "\n  %s: %s: %s\n", keyword, id, sentence);
        *edited = inserted(pool, bytes, (Insertion){SIZE_MAX, lines});
        return true;
    }
    Intent before = intent_read_stored(local, &text);
    before.text = text;
    const Insertions insertions =
        markdown_insertions(local, &before, id, spell_in_markdown(local, sentence));
    EACH (insertion, insertions) {
        Intent after;
        Error refusal = {0};
        *edited = inserted(pool, bytes, *insertion);
        const bool is_read = intent_parse(local, file, edited, &after, &refusal);
        if (is_read && adds_only(&before, &after, id))
            return true;
        if (is_read)
            error_set(error, "%s: no place was found in it for %s", file, id);
        else
            error_set(error, "with %s added, %s", id, refusal.text);
    }
    return FAIL_ADVISING(
        error, "Put any other ID in its text in \"quotes\", or write the promise in by hand.");
}
