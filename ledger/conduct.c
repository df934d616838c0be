#include "ledger/conduct.h"

#include "base/text.h"

#include <string.h>

static const char *const SCOPE_NAMES[] = {"snapshot", "run", "change", NULL};

typedef struct {
    bool has_failed;
    bool is_open;    /* it was announced, and no result has followed */
    uint64_t opened; /* the entry from which it counts */
} Attempt;

/* The members of a verify, attempt or build entry that matter here; a text is empty if absent. */
typedef struct {
    char change[4 * KIB];
    Digest snapshot;
    Guard guard;
    bool is_commit;
    HiddenOutcome hidden;
} Glance;

const char *conduct_change_name(Pool *pool, const char *given) {
    Buf name = buf_new(pool);
    for (const char *at = text_percent_encode(pool, given); *at; at++)
        buf_printf(&name, *at == '"' || *at == '\\' ? "%%%02X" : "%c", *at);
    if (name.size < sizeof((Glance){0}.change))
        return name.data;
    const Digest digest = digest_of(given, strlen(given));
    return pool_printf(pool, "%s", digest.text);
}

/* No string of a canonical line holds a bare quote, so `before` can only be a member's key. */
static void find_text(const char *bytes, size_t size, const char *before, char *text, size_t room) {
    const char *start = memmem(bytes, size, before, strlen(before));
    start = start ? start + strlen(before) : NULL;
    const char *end = start ? memchr(start, '"', size - (size_t)(start - bytes)) : NULL;
    const size_t length = end && (size_t)(end - start) < room ? (size_t)(end - start) : 0;
    if (length > 0)
        memcpy(text, start, length);
    text[length] = '\0';
}

/* These are the bulk of a ledger, and every gate counts them all. So they are not parsed, and the
 * chain vouches for them. Only the snapshot follows the results. */
static void glance_at(const Line *line, Glance *glance) {
    enum { TAIL = 320 };
    const char *results = memmem(line->bytes, line->size, "\"results\":[", strlen("\"results\":["));
    const size_t head = results ? (size_t)(results - line->bytes) : line->signature;
    const size_t tail = line->signature > TAIL ? line->signature - TAIL : 0;
    char word[8];
    find_text(line->bytes, head, "\"change\":\"", glance->change, sizeof glance->change);
    find_text(line->bytes, head, "\"contract\":\"", glance->guard.contract.text, sizeof(Digest));
    find_text(line->bytes, head, "\"guarded\":\"", glance->guard.guarded.text, sizeof(Digest));
    find_text(line->bytes, head, "\"hidden\":\"", word, sizeof word);
    find_text(line->bytes + tail, line->signature - tail, "\"snapshot\":\"", glance->snapshot.text,
              sizeof(Digest));
    glance->hidden = same(word, "failed") ? HIDDEN_FAILED : *word ? HIDDEN_PASSED : HIDDEN_UNRUN;
    glance->is_commit = memmem(line->bytes, head, "\"commit\":\"", strlen("\"commit\":\"")) != NULL;
}

static void *slot_of(Pool *pool, Index *index, const char *key, size_t size) {
    void *value = index_get(index, key);
    if (!value) {
        value = pool_alloc(pool, 1, size);
        index_put(pool, index, pool_printf(pool, "%s", key), value);
    }
    return value;
}

static void count_attempt(Pool *pool, ChangeRecord *record, uint64_t seq, const Digest *snapshot,
                          HiddenOutcome hidden) {
    const bool opens = hidden == HIDDEN_UNRUN;
    if (hidden == HIDDEN_PASSED && !index_get(&record->attempts, snapshot->text))
        return;
    Attempt *attempt = slot_of(pool, &record->attempts, snapshot->text, sizeof(Attempt));
    const bool counted = attempt->has_failed || attempt->is_open;
    attempt->has_failed |= hidden == HIDDEN_FAILED;
    attempt->is_open = opens;
    const bool counts = attempt->has_failed || attempt->is_open;
    if (counts && !counted) {
        attempt->opened = seq;
        record->total++;
        record->count++;
    } else if (counted && !counts) {
        record->total--;
        record->count -= attempt->opened > record->reset.seq;
    }
}

/* A commit lacks the folder's untracked files, so the two are never compared. */
static const char *anchor_key(Pool *pool, const Digest *contract, bool is_commit) {
    return pool_printf(pool, "%s %d", contract->text, is_commit);
}

/* What changes between a run that ended well and the next is the principal's own doing. */
static void move_anchor(Pool *pool, ChangeRecord *record, EntryType type, const Glance *glance) {
    SCOPED_POOL(local);
    const Digest *guarded = &glance->guard.guarded;
    Anchor *anchor =
        slot_of(pool, &record->anchors,
                anchor_key(local, &glance->guard.contract, glance->is_commit), sizeof(Anchor));
    if (anchor->guarded.text[0] == '\0' || (type == ENTRY_BUILD && !anchor->is_in_doubt))
        anchor->guarded = *guarded;
    const bool differs = !digest_equal(&anchor->guarded, guarded);
    anchor->is_in_doubt =
        type == ENTRY_BUILD || differs || (type == ENTRY_VERIFY && anchor->is_in_doubt);
}

static void follow_glance(Pool *pool, Conduct *conduct, const Focus *focus, const Line *line) {
    Glance glance;
    glance_at(line, &glance);
    if (glance.hidden == HIDDEN_FAILED)
        (void)index_add(pool, &conduct->failed, glance.snapshot.text);
    if (glance.change[0] == '\0' || (focus->change && !same(focus->change, glance.change)))
        return;
    ChangeRecord *record = slot_of(pool, &conduct->changes, glance.change, sizeof(ChangeRecord));
    if (line->type == ENTRY_ATTEMPT || glance.hidden != HIDDEN_UNRUN)
        count_attempt(pool, record, line->seq, &glance.snapshot, glance.hidden);
    if (glance.guard.guarded.text[0] != '\0')
        move_anchor(pool, record, line->type, &glance);
}

static bool follow_finish(Pool *pool, const Conduct *conduct, const Entry *entry) {
    const char *change = NULL;
    uint64_t run = 0;
    uint64_t written = 0;
    Digest snapshot;
    if (!json_get_text(entry->data, "change", &change) || !json_get_count(entry->data, "run", &run))
        return false;
    if (!json_get_digest(entry->data, "snapshot", &snapshot))
        return true;
    const bool is_idle = json_get_count(entry->data, "written_count", &written) && written == 0;
    bool bound_all = false;
    EACH (violation, conduct->violations) {
        if (violation->scope == SCOPE_CHANGE && same(violation->change, change) &&
            violation->reset.seq == 0 && !is_idle)
            digests_add(pool, &violation->endings, &snapshot);
        if (violation->scope != SCOPE_RUN || !digest_equal(&violation->snapshot, &snapshot))
            continue;
        /* A run that breaks the contract again must not narrow what the one before it binds. */
        if (violation->stamp.seq < run) {
            bound_all |= violation_applies(violation, NULL, &snapshot);
            violation->is_superseded |= !violation->is_idle || same(violation->change, change);
        } else if (bound_all) {
            violation->is_idle = false;
        }
    }
    return true;
}

static bool follow_reset(Pool *pool, Conduct *conduct, const Entry *entry) {
    const char *change = NULL;
    Digest snapshot = DIGEST_ZERO;
    if (!json_get_text(entry->data, "change", &change) ||
        (json_object_get(entry->data, "snapshot") &&
         !json_get_digest(entry->data, "snapshot", &snapshot)))
        return false;
    ChangeRecord *record = slot_of(pool, &conduct->changes, change, sizeof(ChangeRecord));
    if (json_is_true(json_object_get(entry->data, "attempts"))) {
        record->count = 0;
        record->reset = stamp_of(entry);
    }
    if (!json_is_true(json_object_get(entry->data, "violations")))
        return true;
    record->anchors = (Index){0};
    EACH (violation, conduct->violations)
        if (violation->reset.seq == 0 &&
            (same(violation->change, change) || violation_applies(violation, NULL, &snapshot)))
            violation->reset = stamp_of(entry);
    return true;
}

static void void_resets(const Conduct *conduct, const Digest *key) {
    for (size_t i = 0; i < conduct->changes.capacity; i++) {
        ChangeRecord *record = conduct->changes.slots[i].value;
        if (record && digest_equal(&record->reset.key, key)) {
            record->count = record->total;
            record->reset = (Stamp){0};
        }
    }
    EACH (violation, conduct->violations)
        if (digest_equal(&violation->reset.key, key))
            violation->reset = (Stamp){0};
}

static bool follow_entry(Pool *pool, Conduct *conduct, const Entry *entry) {
    Question question = {.stamp = stamp_of(entry),
                         .promise = json_string_value(json_object_get(entry->data, "promise"))};
    KeyRevocation revocation;
    Violation violation;
    if (entry->type == ENTRY_FINISH)
        return follow_finish(pool, conduct, entry);
    if (entry->type == ENTRY_RESET)
        return follow_reset(pool, conduct, entry);
    if (entry->type == ENTRY_VIOLATION && violation_read(entry, &violation))
        VEC_PUSH(pool, &conduct->violations, violation);
    else if (entry->type == ENTRY_QUESTION &&
             json_get_text(entry->data, "change", &question.change) &&
             json_get_text(entry->data, "question", &question.text))
        VEC_PUSH(pool, &conduct->questions, question);
    else if (entry->type != ENTRY_REVOKE_KEY || !key_revocation_read(entry->data, &revocation))
        return false;
    else if (revocation.is_compromised)
        void_resets(conduct, &revocation.id);
    return true;
}

static bool is_wanted(const Conduct *conduct, const Focus *focus, const Line *line) {
    if (line->type == ENTRY_FINISH)
        return conduct->violations.count > 0 &&
               (!focus->snapshot || line_mentions(line, focus->snapshot));
    return line->type == ENTRY_VIOLATION || line->type == ENTRY_RESET ||
           line->type == ENTRY_REVOKE_KEY ||
           (line->type == ENTRY_QUESTION && focus->wants_questions);
}

/* What only forbids needs no signature of its own, and if it is malformed forbids nothing that its
 * signer could not have left out. */
bool conduct_follow(Pool *pool, Conduct *conduct, const Focus *focus, const Line *line,
                    const Roster *roster, Error *error) {
    const EntryType type = line->type;
    const bool allows = type == ENTRY_RESET || type == ENTRY_FINISH;
    Entry entry;
    if (is_wanted(conduct, focus, line)) {
        if (allows && !entry_check_signature(line, roster, error))
            return false;
        if (!(entry_parse(pool, line, &entry, error) && follow_entry(pool, conduct, &entry)) &&
            type == ENTRY_RESET)
            return FAIL(error, "its data is malformed");
    }
    if (type == ENTRY_VERIFY || type == ENTRY_ATTEMPT || type == ENTRY_BUILD || allows)
        follow_glance(pool, conduct, focus, line);
    return true;
}

void conduct_add_verification(Pool *pool, Conduct *conduct, uint64_t seq,
                              const Verification *verification) {
    if (verification->hidden != HIDDEN_UNRUN)
        count_attempt(pool,
                      slot_of(pool, &conduct->changes, verification->change, sizeof(ChangeRecord)),
                      seq, &verification->snapshot, verification->hidden);
}

size_t conduct_attempts(const Conduct *conduct, const char *change) {
    const ChangeRecord *record = change ? index_get(&conduct->changes, change) : NULL;
    return record ? record->count : 0;
}

const Anchor *conduct_anchor(const Conduct *conduct, const char *change, const Digest *contract,
                             bool is_commit) {
    SCOPED_POOL(local);
    const ChangeRecord *record = index_get(&conduct->changes, change);
    return record ? index_get(&record->anchors, anchor_key(local, contract, is_commit)) : NULL;
}

bool violation_applies(const Violation *violation, const char *change, const Digest *snapshot) {
    const bool is_own = change && same(violation->change, change);
    const bool applies =
        violation->scope == SCOPE_CHANGE
            ? is_own
            : digest_equal(&violation->snapshot, snapshot) && (is_own || !violation->is_idle);
    return (applies || digests_has(&violation->endings, snapshot)) && !violation->is_superseded &&
           violation->reset.seq == 0;
}

json_t *violation_json(const Violation *violation) {
    return json_build("{ss ss* ss ss ss sb so*}", "change", violation->change, "snapshot",
                      violation->scope == SCOPE_CHANGE ? NULL : violation->snapshot.text, "scope",
                      SCOPE_NAMES[violation->scope], "clause", violation->clause, "message",
                      violation->message, "blocking", violation->is_blocking, "idle",
                      violation->is_idle ? json_true() : NULL);
}

bool violation_read(const Entry *entry, Violation *violation) {
    const int scope =
        term_find(SCOPE_NAMES, json_string_value(json_object_get(entry->data, "scope")));
    *violation =
        (Violation){.stamp = stamp_of(entry),
                    .scope = scope < 0 ? SCOPE_CHANGE : (ViolationScope)scope,
                    .is_idle = json_is_true(json_object_get(entry->data, "idle")),
                    .is_blocking = !json_is_false(json_object_get(entry->data, "blocking"))};
    return json_get_text(entry->data, "change", &violation->change) &&
           json_get_text(entry->data, "clause", &violation->clause) &&
           json_get_text(entry->data, "message", &violation->message) &&
           (violation->scope == SCOPE_CHANGE ||
            json_get_digest(entry->data, "snapshot", &violation->snapshot));
}
