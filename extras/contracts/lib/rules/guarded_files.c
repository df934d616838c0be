#include "extras/contracts/lib/rules/guarded_files.h"

const ChangeFiles *guarded_files_of(const GuardedFiles *guarded, const char *change) {
    static const ChangeFiles NONE;
    const ChangeFiles *files = change ? map_get(&guarded->changes, change) : NULL;
    return files ? files : &NONE;
}

const Comparison *guarded_comparison(const GuardedFiles *guarded, const char *change,
                                     const Digest *snapshot) {
    return map_get(&guarded_files_of(guarded, change)->comparisons, snapshot->text);
}

static const KnownBase *latest_base(const ChangeFiles *files) {
    return files->bases.count > 0 ? files->bases.items[files->bases.count - 1] : NULL;
}

const Base *guarded_own_base(const GuardedFiles *guarded, const char *change) {
    const ChangeFiles *files = guarded_files_of(guarded, change);
    for (size_t i = files->bases.count; i-- > 0;)
        if (!files->bases.items[i]->is_void)
            return &files->bases.items[i]->base;
    return NULL;
}

/* Changes that keep the contract all have the same guarded files. So one that was not seen to begin
 * is held to the latest that was. */
BaseChoice guarded_choose_base(const GuardedFiles *guarded, const char *change, bool is_commit,
                               Base *base) {
    const Base *own = guarded_own_base(guarded, change);
    if (own) {
        *base = *own;
        const KnownBase *latest = latest_base(guarded_files_of(guarded, change));
        return own == &latest->base ? BASE_CURRENT : BASE_BORROWED;
    }
    for (size_t i = guarded->bases.count; i-- > 0;) {
        const KnownBase *known = guarded->bases.items[i];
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
    const bool is_principals = event->type == ENTRY_RESET || event->type == ENTRY_APPROVE;

    KnownBase *known = POOL_NEW(pool, KnownBase);
    *known = (KnownBase){.base = *base, .key = event->key};
    if (event->type == ENTRY_BUILD) {
        /* A run starts from the folder as it is, because that had kept to the base before. */
        known->source = latest_base(files);
        known->examiner = files->examiner;
        known->is_void = known->source && known->source->is_void;
    } else if (!is_principals && twin && !twin->is_void) {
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
    *comparison = (Comparison){.contract = scan->guard.contract,
                               .files = scan->guard.files,
                               .key = event->key,
                               .base = latest_base(files)};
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

bool guarded_follow(Pool *pool, GuardedFiles *guarded, Event *event) {
    const LineScan *scan = event_scan(event);
    const bool has_contract = scan->guard.contract.text[0] != '\0';
    if (!has_contract && event->type != ENTRY_FINISH && event->type != ENTRY_RESET)
        return true;
    ChangeFiles *files = map_slot(pool, &guarded->changes, scan->change, sizeof(ChangeFiles));
    if (event->type == ENTRY_RESET && !follow_reset(files, event))
        return false;
    if (base_is_set(&scan->guard.base))
        add_base(pool, guarded, files, event);

    /* A run whose files were not compared may have changed any of them. */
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

void guarded_void_key(const GuardedFiles *guarded, const Digest *key) {
    const Map *changes = &guarded->changes;
    EACH (item, guarded->bases) {
        KnownBase *known = *item;
        const bool rests_on_key =
            digest_equal(&known->key, key) || digest_equal(&known->examiner, key);
        if (rests_on_key || (known->source && known->source->is_void))
            known->is_void = true;
    }
    for (size_t i = 0; i < changes->capacity; i++)
        if (changes->slots[i].value)
            void_change(changes->slots[i].value, key);
}

static const ReasonKind REASON_CONTRACT_UNCHECKED = {
    .code = "contract_unchecked",
    .disclosure = DISCLOSE_ALL,
    .words = "this snapshot has not been examined under the contract for this change; run "
             "`warrant verify`, with the same --change. If that does not help, the change has no "
             "base: a principal gives --base, or runs `warrant reopen --violations`"};

void guarded_judge_comparison(GateContext *context, const GuardedFiles *guarded) {
    const Digest *contract = &context->baseline->contract->digest;
    const Comparison *comparison =
        guarded_comparison(guarded, context->request->change, &context->facts->snapshot);
    const bool is_kept = comparison && comparison->files == FILES_KEPT &&
                         digest_equal(&comparison->contract, contract);
    if (!is_kept)
        gate_deny(context, (Reason){.kind = &REASON_CONTRACT_UNCHECKED});
}

/* The base against which the files were found unchanged, or NULL. */
static const KnownBase *base_kept_to(const Comparison *comparison) {
    if (!comparison || comparison->files != FILES_KEPT)
        return NULL;
    return comparison->base;
}

/* Unchanged files show nothing if a compromised key chose what they were compared with. */
void guarded_judge_base(GateContext *context, const GuardedFiles *guarded) {
    const Comparison *comparison =
        guarded_comparison(guarded, context->request->change, &context->facts->snapshot);
    const KnownBase *base = base_kept_to(comparison);
    if (base && base->is_void)
        gate_deny(context, (Reason){.kind = &REASON_CONTRACT_UNCHECKED});
}

void guarded_relied_on(Pool *pool, const GuardedFiles *guarded, const char *change,
                       const Digest *snapshot, Digests *keys) {
    const Comparison *comparison = guarded_comparison(guarded, change, snapshot);
    digests_add(pool, keys, &guarded_files_of(guarded, change)->accepted_by);
    if (comparison)
        digests_add(pool, keys, &comparison->key);
    for (const KnownBase *base = base_kept_to(comparison); base; base = base->source) {
        digests_add(pool, keys, &base->key);
        digests_add(pool, keys, &base->examiner);
    }
}
