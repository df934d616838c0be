#include "ledger/glance.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *start;
    const char *end;
} Span;

/* No string of a canonical line holds a bare quote, so `key` can only be a member's. */
static const char *after(Span span, const char *key) {
    const char *found = memmem(span.start, (size_t)(span.end - span.start), key, strlen(key));
    return found ? found + strlen(key) : NULL;
}

static void find_text(Span span, const char *key, char *text, size_t room) {
    const char *start = after(span, key);
    const char *end = start ? memchr(start, '"', (size_t)(span.end - start)) : NULL;
    const size_t length = end && (size_t)(end - start) < room ? (size_t)(end - start) : 0;
    if (length > 0)
        memcpy(text, start, length);
    text[length] = '\0';
}

static int find_term(Span span, const char *key, const char *const *names) {
    char word[16];
    find_text(span, key, word, sizeof word);
    const int term = term_find(names, word);
    return term < 0 ? 0 : term;
}

static void find_guard(Span span, Guard *guard) {
    find_text(span, "\"contract\":\"", guard->contract.text, sizeof(Digest));
    if (guard->contract.text[0] == '\0')
        return;
    find_text(span, "\"base_folder\":\"", guard->base.folder.text, sizeof(Digest));
    find_text(span, "\"base_commit\":\"", guard->base.commit.text, sizeof(Digest));
    guard->base.is_assumed = after(span, "\"assumed\":true") != NULL;
    guard->files = (FilesOutcome)find_term(span, "\"files\":\"", FILES_NAMES);
}

/* A verify's results can be long. Of what matters here, only the snapshot follows them. */
void glance_at(const Line *line, Glance *glance) {
    enum { TAIL = 320 };
    const Span whole = {line->bytes, line->bytes + line->signature};
    const char *results = line->type == ENTRY_VERIFY ? after(whole, "\"results\":[") : NULL;
    const Span head = {whole.start, results ? results : whole.end};
    const Span tail = {results && line->signature > TAIL ? whole.end - TAIL : whole.start,
                       whole.end};
    const char *run = line->type == ENTRY_FINISH ? after(whole, "\"run\":") : NULL;
    find_text(head, "\"change\":\"", glance->change, sizeof glance->change);
    find_text(tail, "\"snapshot\":\"", glance->snapshot.text, sizeof(Digest));
    glance->is_commit = after(head, "\"commit\":\"") != NULL;
    glance->hidden = (HiddenOutcome)find_term(head, "\"hidden\":\"", HIDDEN_NAMES);
    glance->guard = (Guard){0};
    find_guard(head, &glance->guard);
    glance->run = run ? strtoull(run, NULL, 10) : 0;
    glance->has_written = run && !after(whole, "\"written_count\":0}");
    glance->head.text[0] = '\0';
    if (run)
        find_text(whole, "\"head\":\"", glance->head.text, sizeof(Digest));
}
