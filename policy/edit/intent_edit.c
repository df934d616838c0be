#include "policy/edit/intent_edit.h"

#include "policy/intent/gherkin.h"
#include "policy/intent/label.h"
#include "policy/intent/markdown.h"
#include "policy/intent/openspec.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

/* Lines to insert after line number `after`, which is SIZE_MAX for the end of the file. */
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
    const char *signs = length > 0 ? ".)" : "-*+";
    if (line[length] == '\0' || !strchr(signs, line[length]))
        return 0;
    const size_t gap = strspn(line + length + 1, " \t");
    return gap > 0 ? length + 1 + gap : 0;
}

/* The promise whose form the new one copies: the last list item whose ID has the same letters as
 * `id`, or else the last of any. NULL if no promise is a list item. */
static const Promise *find_model(const Intent *intent, const Strings *lines, const char *id) {
    const Promise *last = NULL;
    const Promise *same_family = NULL;
    const size_t family = strcspn(id, DIGITS);
    EACH (promise, intent->promises) {
        const char *line = lines->items[promise->line - 1];
        if (marker_length(line) == 0 || !strstr(line, promise->id))
            continue;
        last = promise;
        if (strcspn(promise->id, DIGITS) == family && strncmp(promise->id, id, family) == 0)
            same_family = promise;
    }
    return same_family ? same_family : last;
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

/* A list item like `model`, but with the next number, the new ID and sentence, and any checkbox
 * empty. */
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

    /* Copy the emphasis around the model's ID, if as many signs close it as open it. */
    const size_t opening = strspn(rest, "*_`");
    const size_t closing = strspn(after, "*_`:");
    const size_t colons = memchr(after, ':', closing) ? 1 : 0;
    const bool is_closed = closing - colons == opening;
    if (rest + opening == named && closing > 0 && is_closed)
        buf_printf(&item, "%.*s%s%.*s %s\n", (int)opening, rest, id, (int)closing, after, sentence);
    else
        buf_printf(&item, "%s: %s\n", id, sentence);
    return item.data;
}

/* Escapes the sentence if Markdown would change it, as it reads "__init__" as "init" and "2*3*4" as
 * "234". */
static const char *spell_in_markdown(Pool *pool, const char *sentence) {
    SCOPED_POOL(local);
    Buf line = buf_new(local);
    buf_printf(&line, "G1: %s", sentence);
    const char *read = markdown_plain(local, markdown_words(local, markdown_parse(local, &line)));
    if (same(read, line.data))
        return sentence;
    Buf escaped = buf_new(pool);
    for (const char *at = sentence; *at; at++) {
        if (strchr("\\`*_[<&", *at))
            buf_puts(&escaped, "\\");
        buf_add(&escaped, at, 1);
    }
    return escaped.data;
}

/* Whether one blank line parts the model from the list item of the promise before it. */
static bool is_in_loose_list(const Intent *intent, const Strings *lines, const Promise *model) {
    if (model == intent->promises.items || !is_blank(lines->items[model->line - 2]))
        return false;
    const Promise *previous = model - 1;
    return item_end(lines, previous->line) + 2 == model->line &&
           marker_length(lines->items[previous->line - 1]) > 0;
}

static Insertion at_end(const char *lines) {
    return (Insertion){.after = SIZE_MAX, .lines = lines};
}

/* The ways in which the promise could be added, the best first. */
static Insertions markdown_insertions(Pool *pool, const Intent *intent, const char *id,
                                      const char *sentence) {
    const Strings lines = markdown_split(pool, intent->text.data, '\n');
    const Promise *model = find_model(intent, &lines, id);
    Insertions all = {0};
    if (model) {
        const char *item = item_like(pool, lines.items[model->line - 1], model->id, id, sentence);
        if (is_in_loose_list(intent, &lines, model))
            item = pool_printf(pool, "\n%s", item);
        VEC_PUSH(pool, &all, (Insertion){.after = item_end(&lines, model->line), .lines = item});
    }

    const char *entry = NULL;
    if (openspec_read(pool, &intent->text).found.count > 0) {
        entry = pool_printf(pool, "### Requirement: %s\n\n%s\n", id, sentence);
        VEC_PUSH(pool, &all, at_end(pool_printf(pool, "\n%s", entry)));
    } else {
        entry = pool_printf(pool, "- %s: %s\n", id, sentence);
    }

    /* The file may end in a section that is out of scope. It takes a heading as high as that
     * section's to end it, so we try two levels. */
    if (intent->text.size > 0)
        VEC_PUSH(pool, &all, at_end(pool_printf(pool, "\n## Promises\n\n%s", entry)));
    const char *gap = intent->text.size > 0 ? "\n" : "";
    VEC_PUSH(pool, &all, at_end(pool_printf(pool, "%s# Promises\n\n%s", gap, entry)));
    return all;
}

static Buf apply_insertion(Pool *pool, const Buf *bytes, Insertion insertion) {
    const char *line_end = strstr(bytes->data, "\r\n") ? "\r\n" : "\n";
    const char *at = bytes->data;
    Buf edited = buf_new(pool);
    for (size_t line = 0; line < insertion.after && *at; line++) {
        at += strcspn(at, "\r\n");
        if (starts_with(at, "\r\n"))
            at += 2;
        else if (*at != '\0')
            at++;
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
        *edited = apply_insertion(pool, bytes, at_end(lines));
        return true;
    }

    Intent before = intent_read_stored(local, &text);
    before.text = text;
    const Insertions insertions =
        markdown_insertions(local, &before, id, spell_in_markdown(local, sentence));
    /* Take the first insertion after which the file reads as it should. */
    EACH (insertion, insertions) {
        Intent after;
        Error refusal = {0};
        *edited = apply_insertion(pool, bytes, *insertion);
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
