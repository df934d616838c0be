#include "examiner/guard.h"

enum { MOST_NAMED = 10 };

static bool add_to_hash(void *hasher, const void *bytes, size_t size, Error *error) {
    (void)error;
    hasher_add(hasher, bytes, size);
    return true;
}

bool guard_list(Pool *pool, const Contract *contract, const Tree *tree, json_t **listing,
                Error *error) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    *listing = json_own(pool, json_build("{}"));
    EACH (file, tree->files) {
        SCOPED_POOL(passing);
        if (contract && contract_allows_write(contract, file->path))
            continue;
        if (file->kind != FILE_LINK && !tree_read(tree, file, (Sink){add_to_hash, hasher}, error))
            return false;
        const Digest digest = hasher_finish(hasher);
        const char *text =
            file->kind == FILE_LINK
                ? pool_printf(passing, "-> %s", text_percent_encode(passing, file->target))
                : pool_printf(passing, "%s%s", digest.text,
                              file->kind == FILE_EXECUTABLE ? " x" : "");
        json_put(*listing, text_percent_encode(passing, file->path), json_string(text));
    }
    return true;
}

Strings guard_differences(Pool *pool, json_t *old, json_t *new) {
    Strings paths = {0};
    for (void *at = json_object_iter(old); at; at = json_object_iter_next(old, at))
        if (!json_equal(json_object_iter_value(at), json_object_get(new, json_object_iter_key(at))))
            VEC_PUSH(pool, &paths, pool_printf(pool, "%s", json_object_iter_key(at)));
    for (void *at = json_object_iter(new); at; at = json_object_iter_next(new, at))
        if (!json_object_get(old, json_object_iter_key(at)))
            VEC_PUSH(pool, &paths, pool_printf(pool, "%s", json_object_iter_key(at)));
    strings_sort(&paths);
    return paths;
}

bool guard_take(const Baseline *baseline, const Tree *tree, Store *store, Guard *guard,
                Error *error) {
    SCOPED_POOL(local);
    const Contract *contract = baseline->contract;
    json_t *listing = NULL;
    *guard = (Guard){0};
    if (contract)
        guard->contract = contract->digest;
    if (!contract || !contract->limits_effects)
        return true;
    if (!guard_list(local, contract, tree, &listing, error))
        return false;
    const Buf bytes = json_canonical(local, json_incref(listing));
    return store_put(store, bytes.data, bytes.size, &guard->guarded, error);
}

/* A lost listing costs the names, and not the violation. */
static const char *describe(Pool *pool, const Store *store, const Digest *was, const Digest *is) {
    json_t *old = NULL;
    json_t *new = NULL;
    Error lost;
    if (!store_get_json(pool, store, was, &old, &lost) ||
        !store_get_json(pool, store, is, &new, &lost))
        return "files that may not be written have changed";
    Strings paths = guard_differences(pool, old, new);
    const size_t count = paths.count;
    paths.count = count < MOST_NAMED ? count : MOST_NAMED;
    return pool_printf(pool, "%s changed that may not be written: %s%s",
                       text_count(pool, count, "path"), strings_join(pool, &paths, ", "),
                       count > paths.count ? ", ..." : "");
}

bool guard_judge(Pool *pool, Ledger *ledger, Facts *facts, const Sighting *sighting, Error *error) {
    const Guard *guard = &sighting->guard;
    const Anchor *anchor =
        conduct_anchor(&facts->conduct, sighting->change, &guard->contract, sighting->is_commit);
    if (!anchor || digest_equal(&anchor->guarded, &guard->guarded))
        return true;
    EACH (known, facts->conduct.violations)
        if (known->scope == SCOPE_SNAPSHOT && violation_applies(known, NULL, &sighting->snapshot))
            return true;
    if (!store_commit(&ledger->store, error))
        return false;
    Violation violation = {.change = sighting->change,
                           .snapshot = sighting->snapshot,
                           .scope = SCOPE_SNAPSHOT,
                           .clause = "filesystem.write",
                           .message =
                               describe(pool, &ledger->store, &anchor->guarded, &guard->guarded),
                           .is_blocking = true};
    if (!ledger_add_note(ledger, ENTRY_VIOLATION, violation_json(&violation), &violation.stamp.seq,
                         error))
        return false;
    VEC_PUSH(pool, &facts->conduct.violations, violation);
    return true;
}
