#include "gatekeeper/rule.h"

const ChangeFiles *guarded_files_of(const Facts *facts, const char *change) {
    static const ChangeFiles NONE;
    const ChangeFiles *files = change ? map_get(&facts->guarded.changes, change) : NULL;
    return files ? files : &NONE;
}

const Comparison *guarded_comparison(const Facts *facts, const char *change,
                                     const Digest *snapshot) {
    return map_get(&guarded_files_of(facts, change)->comparisons, snapshot->text);
}

static const KnownBase *latest_base(const ChangeFiles *files) {
    return files->bases.count > 0 ? files->bases.items[files->bases.count - 1] : NULL;
}

const Base *guarded_own_base(const Facts *facts, const char *change) {
    const ChangeFiles *files = guarded_files_of(facts, change);
    for (size_t i = files->bases.count; i-- > 0;)
        if (!files->bases.items[i]->is_void)
            return &files->bases.items[i]->base;
    return NULL;
}

/* Changes that keep the contract all have the same guarded files. So one that was not seen to begin
 * is held to the latest that was. */
BaseChoice guarded_choose_base(const Facts *facts, const char *change, bool is_commit, Base *base) {
    const Base *own = guarded_own_base(facts, change);
    if (own) {
        *base = *own;
        return own == &latest_base(guarded_files_of(facts, change))->base ? BASE_CURRENT
                                                                          : BASE_BORROWED;
    }
    for (size_t i = facts->guarded.bases.count; i-- > 0;) {
        const KnownBase *known = facts->guarded.bases.items[i];
        const Digest *list = is_commit ? &known->base.commit : &known->base.folder;
        if (!known->is_void && list->text[0] != '\0') {
            *base = known->base;
            return BASE_BORROWED;
        }
    }
    return BASE_NONE;
}

static void add_base(Pool *pool, GuardedFiles *guarded, ChangeFiles *files, Event *event) {
    const Base *base = &event_scan(event)->guard.base;
    const char *value = pool_printf(pool, "%s %s", base->folder.text, base->commit.text);
    const KnownBase *twin = map_get(&guarded->by_value, value);
    KnownBase *known = POOL_NEW(pool, KnownBase);
    *known = (KnownBase){.base = *base, .key = event->key};
    if (event->type == ENTRY_BUILD) {
        /* A run starts from the folder as it is, because that had kept to the base before. */
        known->source = latest_base(files);
        known->examiner = files->examiner;
        known->is_void = known->source && known->source->is_void;
    } else if (event->type != ENTRY_RESET && event->type != ENTRY_APPROVE && twin &&
               !twin->is_void) {
        /* An entry does not say whether its base was borrowed, so it may have been. */
        known->source = twin;
    }
    map_put(pool, &guarded->by_value, value, known);
    VEC_PUSH(pool, &guarded->bases, known);
    VEC_PUSH(pool, &files->bases, known);
    files->is_assumed = base->is_assumed;
}

static void add_comparison(Pool *pool, ChangeFiles *files, Event *event) {
    const LineScan *scan = event_scan(event);
    Comparison *comparison =
        map_slot(pool, &files->comparisons, scan->snapshot.text, sizeof(Comparison));
    *comparison =
        (Comparison){scan->guard.contract, scan->guard.files, event->key, latest_base(files)};
    files->examiner = event->key;
    if (scan->is_commit)
        files->commit_has_strayed = scan->guard.files == FILES_STRAYED;
    else
        files->folder_has_strayed = scan->guard.files == FILES_STRAYED;
}

static bool follow_reset(ChangeFiles *files, Event *event) {
    const Entry *entry = event_entry(event);
    if (!entry)
        return false;
    if (json_is_true(json_object_get(entry->data, "violations"))) {
        files->accepted_by = entry->key;
        files->was_assumed = files->is_assumed;
        files->folder_has_strayed = files->commit_has_strayed = false;
    }
    return true;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const LineScan *scan = event_scan(event);
    const bool has_contract = scan->guard.contract.text[0] != '\0';
    if (!has_contract && event->type != ENTRY_FINISH && event->type != ENTRY_RESET)
        return true;
    ChangeFiles *files = map_slot(pool, &facts->guarded.changes, scan->change, sizeof(ChangeFiles));
    if (event->type == ENTRY_RESET && !follow_reset(files, event))
        return false;
    if (base_is_set(&scan->guard.base))
        add_base(pool, &facts->guarded, files, event);
    if (scan->guard.files != FILES_UNJUDGED && scan->change[0] != '\0')
        add_comparison(pool, files, event);
    else if (event->type == ENTRY_FINISH)
        files->folder_has_strayed = true;
    return true;
}

static void void_change(ChangeFiles *files, const Digest *key) {
    const KnownBase *latest = latest_base(files);
    const bool was_accepted = digest_equal(&files->accepted_by, key);
    if (was_accepted) {
        files->is_assumed = files->was_assumed;
        files->comparisons = (Map){0};
        files->accepted_by = (Digest){""};
    }
    /* So that the next run does not take the files as they are for a new base. */
    if (was_accepted || digest_equal(&files->examiner, key) || (latest && latest->is_void))
        files->folder_has_strayed = files->commit_has_strayed = true;
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    const Map *changes = &facts->guarded.changes;
    (void)pool;
    EACH (item, facts->guarded.bases) {
        KnownBase *known = *item;
        const bool is_its = digest_equal(&known->key, key) || digest_equal(&known->examiner, key);
        if (is_its || (known->source && known->source->is_void))
            known->is_void = true;
    }
    for (size_t i = 0; i < changes->capacity; i++)
        if (changes->slots[i].value)
            void_change(changes->slots[i].value, key);
}

static bool has_strayed_files_as_reason(const Decision *decision) {
    EACH (reason, decision->reasons)
        if (violation_of_reason(reason) && violation_of_reason(reason)->scope == SCOPE_SNAPSHOT)
            return true;
    return false;
}

const ReasonKind REASON_CONTRACT_UNCHECKED = {
    .code = "contract_unchecked",
    .disclosure = DISCLOSE_ALL,
    .words = "this snapshot has not been examined under the contract for this change; run "
             "`warrant verify`, with the same --change. If that does not help, the change has no "
             "base: a principal gives --base, or runs `warrant reopen --violations`"};

static void judge(GateContext *context, const Gate *gate) {
    const Contract *contract = context->baseline->contract;
    const Comparison *comparison =
        guarded_comparison(context->facts, context->request->change, &context->facts->snapshot);
    (void)gate;
    if (!contract || has_strayed_files_as_reason(context->decision))
        return;
    const bool is_kept = comparison && comparison->files == FILES_KEPT &&
                         digest_equal(&comparison->contract, &contract->digest);
    if (!is_kept)
        gate_deny(context, (Reason){.kind = &REASON_CONTRACT_UNCHECKED});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    const char *change = decision->request.change;
    const Comparison *comparison = guarded_comparison(facts, change, &facts->snapshot);
    digests_add(pool, keys, &guarded_files_of(facts, change)->accepted_by);
    if (comparison)
        digests_add(pool, keys, &comparison->key);
}

const Rule RULE_GUARDED_FILES = {.since = EDITION_1,
                                 .reads = TYPE(APPROVE) | TYPE(VERIFY) | TYPE(BUILD) |
                                          TYPE(FINISH) | TYPE(RESET),
                                 .topic = TOPIC_CHANGES,
                                 .follow = follow,
                                 .void_key = void_key,
                                 .judge = judge,
                                 .relied_on = relied_on};
