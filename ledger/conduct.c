#include "ledger/conduct.h"

#include "base/text.h"
#include "ledger/glance.h"

#include <string.h>

const char *conduct_change_name(Pool *pool, const char *given) {
    Buf name = buf_new(pool);
    for (const char *at = text_percent_encode(pool, given); *at; at++)
        buf_printf(&name, *at == '"' || *at == '\\' ? "%%%02X" : "%c", *at);
    if (name.size < CHANGE_ROOM)
        return name.data;
    const Digest digest = digest_of(given, strlen(given));
    return pool_printf(pool, "%s", digest.text);
}

static void *slot_of(Pool *pool, Index *index, const char *key, size_t size) {
    void *value = index_get(index, key);
    if (!value) {
        value = pool_alloc(pool, 1, size);
        index_put(pool, index, pool_printf(pool, "%s", key), value);
    }
    return value;
}

static HiddenOutcome outcome_for(CountKind kind, HiddenOutcome outcome) {
    if (outcome != HIDDEN_PENDING)
        return outcome;
    return kind == COUNT_ALL ? HIDDEN_FAILED : HIDDEN_PASSED;
}

static void follow_attempts(Pool *pool, ChangeRecord *record, EntryType type, uint64_t seq,
                            const Glance *glance) {
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++)
        if (type == ENTRY_ATTEMPT)
            attempts_announce(pool, &record->attempts[kind], seq, &glance->snapshot);
        else if (glance->hidden != HIDDEN_UNRUN)
            attempts_settle(pool, &record->attempts[kind], seq, &glance->snapshot,
                            outcome_for(kind, glance->hidden), record->reset.seq);
}

static void follow_files(Pool *pool, ChangeRecord *record, const Glance *glance) {
    const Guard *guard = &glance->guard;
    if (base_is_set(&guard->base))
        record->base = guard->base;
    if (guard->files == FILES_UNJUDGED)
        return;
    *(Guard *)slot_of(pool, &record->guards, glance->snapshot.text, sizeof(Guard)) = *guard;
    *(glance->is_commit ? &record->commit_has_strayed : &record->folder_has_strayed) =
        guard->files == FILES_STRAYED;
}

static void follow_runs(ChangeRecord *record, EntryType type, uint64_t seq, const Glance *glance) {
    if (type == ENTRY_BUILD)
        record->open_run = seq;
    if (type != ENTRY_FINISH)
        return;
    record->folder_has_strayed |= glance->guard.files == FILES_UNJUDGED;
    record->held_to = glance->guard.contract;
    if (record->open_run == glance->run)
        record->open_run = 0;
}

static void add_product(Pool *pool, Strings *products, const char *name) {
    if (*name && !strings_has(products, name))
        VEC_PUSH(pool, products, pool_printf(pool, "%s", name));
}

/* A run that has changed nothing has made nothing: its snapshot may be others' too. And one that
 * breaks the contract again must not free what the run before it made. */
static void end_run(Pool *pool, const Conduct *conduct, const Glance *finish) {
    Strings inherited = {0};
    EACH (violation, conduct->violations) {
        if (violation->scope == SCOPE_SNAPSHOT || !violation_stands(violation) ||
            !same(violation->change, finish->change))
            continue;
        if (violation->scope == SCOPE_RUN && violation->stamp.seq < finish->run) {
            violation->is_superseded = true;
            EACH (product, violation->products)
                add_product(pool, &inherited, *product);
            continue;
        }
        EACH (product, inherited)
            add_product(pool, &violation->products, *product);
        add_product(pool, &violation->products, finish->has_written ? finish->snapshot.text : "");
        add_product(pool, &violation->products, finish->head.text);
    }
}

/* What one change can mean for another. */
static void follow_in_common(Pool *pool, Conduct *conduct, EntryType type, const Glance *glance) {
    const Base *base = &glance->guard.base;
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++)
        if (outcome_for(kind, glance->hidden) == HIDDEN_FAILED)
            (void)index_add(pool, &conduct->failed[kind], glance->snapshot.text);
    if (base->folder.text[0] != '\0')
        conduct->folder_base = *base;
    if (base->commit.text[0] != '\0')
        conduct->commit_base = *base;
    if (type == ENTRY_FINISH)
        end_run(pool, conduct, glance);
}

static void follow_glance(Pool *pool, Conduct *conduct, EntryType type, uint64_t seq,
                          const Glance *glance) {
    ChangeRecord *record = slot_of(pool, &conduct->changes, glance->change, sizeof(ChangeRecord));
    const Guard *earlier = index_get(&record->guards, glance->snapshot.text);
    if (earlier && earlier->files == FILES_STRAYED && glance->guard.files == FILES_KEPT &&
        type != ENTRY_RESET)
        EACH (violation, conduct->violations)
            violation->is_superseded |=
                violation->scope == SCOPE_SNAPSHOT &&
                violation_applies(violation, glance->change, &glance->snapshot, NULL);
    follow_attempts(pool, record, type, seq, glance);
    follow_files(pool, record, glance);
    follow_runs(record, type, seq, glance);
}

static bool follow_reset(Pool *pool, Conduct *conduct, const Entry *entry) {
    const char *change = NULL;
    if (!json_get_text(entry->data, "change", &change))
        return false;
    ChangeRecord *record = slot_of(pool, &conduct->changes, change, sizeof(ChangeRecord));
    if (json_is_true(json_object_get(entry->data, "attempts"))) {
        record->attempts[COUNT_BINDING].count = record->attempts[COUNT_ALL].count = 0;
        record->reset = stamp_of(entry);
    }
    if (!json_is_true(json_object_get(entry->data, "violations")))
        return true;
    record->accepted = stamp_of(entry);
    record->before_accepted = record->base;
    record->folder_has_strayed = record->commit_has_strayed = false;
    if (record->open_run > 0)
        record->held_to = (Digest){""};
    record->open_run = 0;
    EACH (violation, conduct->violations)
        if (violation_stands(violation) && same(violation->change, change))
            violation->reset = stamp_of(entry);
    return true;
}

static void void_record(ChangeRecord *record, const Digest *key) {
    if (digest_equal(&record->reset.key, key)) {
        for (CountKind kind = 0; kind < COUNT_KINDS; kind++)
            record->attempts[kind].count = record->attempts[kind].total;
        record->reset = (Stamp){0};
    }
    if (digest_equal(&record->accepted.key, key)) {
        record->base = record->before_accepted;
        record->guards = (Index){0};
        record->folder_has_strayed = record->commit_has_strayed = true;
        record->accepted = (Stamp){0};
    }
}

static void void_resets(const Conduct *conduct, const Digest *key) {
    for (size_t i = 0; i < conduct->changes.capacity; i++)
        if (conduct->changes.slots[i].value)
            void_record(conduct->changes.slots[i].value, key);
    EACH (violation, conduct->violations)
        if (digest_equal(&violation->reset.key, key))
            violation->reset = (Stamp){0};
}

static bool follow_entry(Pool *pool, Conduct *conduct, const Entry *entry) {
    Question question = {.stamp = stamp_of(entry),
                         .promise = json_string_value(json_object_get(entry->data, "promise"))};
    KeyRevocation revocation;
    Violation violation;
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

static bool follow_builder(Pool *pool, ChangeRecord *record, const Line *line, const Roster *roster,
                           Error *error) {
    Entry entry;
    if (!entry_read(pool, line, roster, &entry, error))
        return false;
    record->builder = json_string_value(json_object_get(entry.data, "builder"));
    record->harness = json_string_value(json_object_get(entry.data, "harness"));
    return true;
}

/* What only forbids needs no signature of its own, and if it is malformed forbids nothing that its
 * signer could not have left out. */
bool conduct_follow(Pool *pool, Conduct *conduct, const Focus *focus, const Line *line,
                    const Roster *roster, Error *error) {
    const EntryType type = line->type;
    Entry entry;
    Glance glance;
    if (type == ENTRY_VIOLATION || type == ENTRY_RESET || type == ENTRY_REVOKE_KEY ||
        (type == ENTRY_QUESTION && focus->wants_questions)) {
        if (type == ENTRY_RESET && !entry_check_signature(line, roster, error))
            return false;
        if (!(entry_parse(pool, line, &entry, error) && follow_entry(pool, conduct, &entry)) &&
            type == ENTRY_RESET)
            return FAIL(error, "its data is malformed");
    }
    if (type != ENTRY_VERIFY && type != ENTRY_ATTEMPT && type != ENTRY_BUILD &&
        type != ENTRY_FINISH && type != ENTRY_RESET)
        return true;
    glance_at(line, &glance);
    follow_in_common(pool, conduct, type, &glance);
    if (glance.change[0] != '\0' && (!focus->change || same(focus->change, glance.change)))
        follow_glance(pool, conduct, type, line->seq, &glance);
    return type != ENTRY_BUILD || !focus->change || !same(focus->change, glance.change) ||
           follow_builder(pool, index_get(&conduct->changes, glance.change), line, roster, error);
}

void conduct_add_verification(Pool *pool, Conduct *conduct, uint64_t seq,
                              const Verification *verification) {
    Glance glance = {.snapshot = verification->snapshot,
                     .is_commit = verification->commit != NULL,
                     .hidden = verification->hidden,
                     .guard = verification->guard};
    memcpy(glance.change, verification->change, strnlen(verification->change, CHANGE_ROOM - 1));
    follow_glance(pool, conduct, ENTRY_VERIFY, seq, &glance);
}

void conduct_suppose_run_ends(Conduct *conduct, const char *change) {
    ChangeRecord *record = index_get(&conduct->changes, change);
    if (record)
        record->open_run = 0;
    EACH (violation, conduct->violations)
        violation->is_superseded |=
            violation->scope == SCOPE_RUN && same(violation->change, change);
}

const ChangeRecord *conduct_of(const Conduct *conduct, const char *change) {
    static const ChangeRecord NONE;
    const ChangeRecord *record = change ? index_get(&conduct->changes, change) : NULL;
    return record ? record : &NONE;
}

FilesOutcome conduct_files(const ChangeRecord *record, const Digest *snapshot,
                           const Digest *contract) {
    const Guard *guard = index_get(&record->guards, snapshot->text);
    return guard && digest_equal(&guard->contract, contract) ? guard->files : FILES_UNJUDGED;
}

size_t conduct_attempts(const Conduct *conduct, const char *change) {
    return conduct_of(conduct, change)->attempts[COUNT_BINDING].count;
}
