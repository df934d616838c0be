#include "ledger/line_scan.h"

#include "base/text.h"

#include <string.h>

typedef enum {
    KIND_TEXT,
    KIND_DIGEST,
    KIND_COUNT,
    KIND_IS_TRUE,
    KIND_IS_FALSE,
    KIND_IS_TEXT,
    KIND_HIDDEN,
    KIND_FILES,
    KIND_SPAN,
} Kind;

typedef struct {
    const char *key;
    Kind kind;
    size_t offset;
    size_t size;
} ScannedMember;

#define SLOT(member) offsetof(LineScan, member), sizeof((LineScan *)NULL)->member

/* Sorted by key, like the members of a canonical line, so that one pass can match the two. */
static const ScannedMember MEMBERS[] = {
    {"action", KIND_TEXT, SLOT(action)},
    {"assumed", KIND_IS_TRUE, SLOT(guard.base.is_assumed)},
    {"base_commit", KIND_DIGEST, SLOT(guard.base.commit)},
    {"base_folder", KIND_DIGEST, SLOT(guard.base.folder)},
    {"bundle", KIND_DIGEST, SLOT(bundle)},
    {"change", KIND_TEXT, SLOT(change)},
    {"commit", KIND_IS_TEXT, SLOT(is_commit)},
    {"contract", KIND_DIGEST, SLOT(guard.contract)},
    {"delivers", KIND_SPAN, SLOT(delivers)},
    {"deploys", KIND_IS_TRUE, SLOT(deploys)},
    {"edition", KIND_COUNT, SLOT(edition)},
    {"files", KIND_FILES, SLOT(guard.files)},
    {"head", KIND_TEXT, SLOT(head)},
    {"hidden", KIND_HIDDEN, SLOT(hidden)},
    {"incomplete", KIND_IS_TRUE, SLOT(is_incomplete)},
    {"landing", KIND_SPAN, SLOT(landing)},
    {"partial", KIND_IS_TRUE, SLOT(is_partial)},
    {"pinning", KIND_SPAN, SLOT(pinning)},
    {"results", KIND_SPAN, SLOT(results)},
    {"run", KIND_COUNT, SLOT(run)},
    {"shard", KIND_COUNT, SLOT(shard)},
    {"snapshot", KIND_DIGEST, SLOT(snapshot)},
    {"started", KIND_IS_FALSE, SLOT(is_unstarted)},
    {"written_count", KIND_COUNT, SLOT(written_count)},
};

/* The place of the value among `names`, or 0 if it is none of them. */
static int term_of(JsonSpan value, const char *const *names) {
    char word[NAME_ROOM];
    (void)json_span_text(value, word, sizeof word);
    const int term = term_find(names, word);
    return term < 0 ? 0 : term;
}

static void read_member(const ScannedMember *member, JsonSpan value, LineScan *scan) {
    void *slot = (char *)scan + member->offset;
    switch (member->kind) {
    case KIND_TEXT:
        (void)json_span_text(value, slot, member->size);
        break;
    case KIND_DIGEST:
        (void)json_span_digest(value, slot);
        break;
    case KIND_COUNT:
        (void)json_span_count(value, slot);
        break;
    case KIND_IS_TRUE:
        *(bool *)slot = json_span_is(value, "true");
        break;
    case KIND_IS_FALSE:
        *(bool *)slot = json_span_is(value, "false");
        break;
    case KIND_IS_TEXT:
        *(bool *)slot = *value.start == '"';
        break;
    case KIND_HIDDEN:
        *(HiddenOutcome *)slot = (HiddenOutcome)term_of(value, HIDDEN_NAMES);
        break;
    case KIND_FILES:
        *(FilesOutcome *)slot = (FilesOutcome)term_of(value, FILES_NAMES);
        break;
    case KIND_SPAN:
        *(JsonSpan *)slot = value;
        break;
    }
}

JsonSpan line_data(const Line *line) {
    return json_scan_find((JsonSpan){line->bytes, line->bytes + line->size}, "data");
}

void line_scan_data(JsonSpan data, LineScan *scan) {
    const ScannedMember *const end = MEMBERS + LENGTH(MEMBERS);
    const ScannedMember *first = MEMBERS;
    JsonSpan key;
    JsonSpan value;

    /* `change` is the last member and by far the largest, so only its first byte is cleared. */
    memset(scan, 0, offsetof(LineScan, change) + 1);
    while (json_scan_member(&data, &key, &value)) {
        while (first < end && first->key[0] < *key.start)
            first++;
        for (const ScannedMember *at = first; at < end && at->key[0] == *key.start; at++)
            if (json_span_is(key, at->key))
                read_member(at, value, scan);
    }
    if (scan->guard.contract.text[0] == '\0')
        scan->guard = (Guard){0};
}

void line_scan(const Line *line, LineScan *scan) {
    line_scan_data(line_data(line), scan);
}

bool line_has_text(const Line *line, const char *key, const char *text) {
    char found[CHANGE_ROOM];
    return json_span_text(json_scan_find(line_data(line), key), found, sizeof found) &&
           same(found, text);
}

bool line_has_flag(const Line *line, const char *key) {
    const JsonSpan value = json_scan_find(line_data(line), key);
    return value.start != value.end && *value.start == 't';
}

Strings line_scan_delivers(Pool *pool, const LineScan *scan) {
    JsonSpan list = scan->delivers;
    Strings promises = {0};
    JsonSpan item;
    char id[NAME_ROOM];
    while (json_scan_item(&list, &item))
        if (json_span_text(item, id, sizeof id))
            VEC_PUSH(pool, &promises, pool_printf(pool, "%s", id));
    return promises;
}

Strings line_scan_failures(Pool *pool, const LineScan *scan) {
    JsonSpan list = scan->results;
    Strings checks = {0};
    JsonSpan item;
    char id[NAME_ROOM];

    while (json_scan_item(&list, &item)) {
        const Result result = (Result)term_of(json_scan_find(item, "result"), RESULT_NAMES);
        const Cause cause = (Cause)term_of(json_scan_find(item, "cause"), CAUSE_NAMES);
        if (result == RESULT_PASS || !result_stands(result, cause))
            continue;
        if (json_span_text(json_scan_find(item, "check"), id, sizeof id))
            VEC_PUSH(pool, &checks, pool_printf(pool, "%s", id));
    }
    return checks;
}

const char *change_name(Pool *pool, const char *given) {
    Buf name = buf_new(pool);
    for (const char *at = text_percent_encode(pool, given); *at; at++) {
        if (*at == '"' || *at == '\\')
            buf_printf(&name, "%%%02X", *at);
        else
            buf_add(&name, at, 1);
    }
    if (name.size < CHANGE_ROOM)
        return name.data;
    const Digest digest = digest_of(given, strlen(given));
    return pool_printf(pool, "%s", digest.text);
}
