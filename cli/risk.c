#include "cli/risk.h"

#include "base/ignore.h"
#include "base/text.h"
#include "examiner/source/packed.h"
#include "examiner/source/source.h"
#include "policy/stakes.h"

static bool list_tree(Pool *pool, const Tree *tree, json_t **listing, Digest *digest,
                      Error *error) {
    Snapshot snapshot;
    *listing = json_own(pool, json_build("{}"));
    if (!snapshot_take(tree, (SnapshotCopies){.listing = *listing}, &snapshot, error))
        return false;
    *digest = snapshot.digest;
    return true;
}

/* A warrant from before there were classes has no listing, but this machine may have its files. */
static bool list_earned(Pool *pool, const Session *session, const Entry *warrant, json_t **listing,
                        Digest *digest, Error *error) {
    const Store *store = &session->ledger->store;
    const Tree *tree = NULL;
    Digest stored;
    if (!json_get_digest(warrant->data, "snapshot", digest))
        return FAIL(error, "its data is malformed");
    if (json_get_digest(warrant->data, "listing", &stored))
        return store_get_json(pool, store, &stored, listing, error);
    return packed_list_stored(pool, store, digest, session->project.cache.real, &tree, error) &&
           list_tree(pool, tree, listing, &stored, error);
}

/* What a commit has and a folder's snapshot excludes has not been deleted. */
static void add_differences(const Session *session, json_t *before, Index *seen, Strings *paths) {
    SCOPED_POOL(local);
    Pool *pool = session->call->pool;
    const Ignore excluded = ignore_compile(local, &session->project.baseline.policy.exclude);
    const Strings differences = listing_differences(local, before, session->listing);
    EACH (each, differences) {
        const char *path = text_percent_decode(pool, *each);
        if (!(session->tree->left_out.count > 0 && ignore_selects(&excluded, path)) &&
            index_add(pool, seen, path))
            VEC_PUSH(pool, paths, path);
    }
}

static bool compare_with_commit(const Session *session, const char *rev, Risk *risk, Strings *paths,
                                Error *error) {
    SCOPED_POOL(local);
    const Source base = {session->workspace, rev, call_has(session->call, OPTION_NO_SANDBOX), NULL};
    const Tree *tree = NULL;
    json_t *before = NULL;
    if (!source_list(local, &session->project, base, &tree, error) ||
        !list_tree(local, tree, &before, &risk->base, error))
        return FAIL_OPENLY(error);
    add_differences(session, before, &(Index){0}, paths);
    return true;
}

/* With the latest too, or falling back to an older base would hide what undoes the work since.
 * False if it cannot be told what was deleted. */
static bool compare_with_warrants(const Session *session, const LatestWarrants *earned, Risk *risk,
                                  Strings *paths) {
    SCOPED_POOL(local);
    json_t *base = NULL;
    json_t *latest = NULL;
    Index seen = {0};
    Digest digests[2];
    Error lost;
    const bool is_known =
        earned->base.seq > 0 &&
        list_earned(local, session, &earned->base, &base, &digests[0], &lost) &&
        (earned->latest.seq == earned->base.seq ||
         list_earned(local, session, &earned->latest, &latest, &digests[1], &lost));
    add_differences(session, is_known ? base : NULL, &seen, paths);
    if (is_known && latest)
        add_differences(session, latest, &seen, paths);
    if (is_known)
        risk->base = digests[0];
    strings_sort(paths);
    return is_known || earned->latest.seq == 0;
}

/* A snapshot keeps the classes in which it has earned the gate, or asking twice would shed them.
 * False if the policy no longer has one of them. */
static bool recall_classes(Pool *pool, const RiskClasses *classes, const Entry *own,
                           Strings *names) {
    const json_t *earlier = json_object_get(own->data, "risk");
    size_t known = 0;
    if (earlier && !json_get_strings(pool, earlier, "classes", names))
        return false;
    EACH (class, *classes)
        known += strings_has(names, class->name);
    return known == names->count;
}

/* Coming back to an old snapshot undoes later work, which its sign-off has not seen. */
static uint64_t find_spent(const LatestWarrants *earned, const Risk *risk) {
    Digest base = {""};
    const bool has_same_base =
        json_get_digest(json_object_get(earned->own.data, "risk"), "base", &base) &&
        digest_equal(&base, &risk->base);
    return earned->own.seq == earned->latest.seq || has_same_base || risk->changed == 0
               ? 0
               : earned->own.seq;
}

bool risk_assess(const Session *session, const LatestWarrants *earned, Risk *risk, Strings *paths,
                 Error *error) {
    const Call *call = session->call;
    const RiskClasses *classes = &session->project.baseline.policy.risk;
    const char *target =
        session->tree->into ? session->tree->into : call_option(call, OPTION_MERGE_INTO, NULL);
    const char *rev = call_option(call, OPTION_BASE, target);
    Strings kept = {0};
    if (rev && !compare_with_commit(session, rev, risk, paths, error))
        return false;
    const bool is_known = rev || (compare_with_warrants(session, earned, risk, paths) &&
                                  recall_classes(call->pool, classes, &earned->own, &kept));
    const Strings touched =
        paths->count > 0 || kept.count == 0 ? risk_classify(call->pool, classes, paths) : kept;
    EACH (class, *classes)
        if (!is_known || strings_has(&kept, class->name) || strings_has(&touched, class->name))
            VEC_PUSH(call->pool, &risk->classes, class->name);
    risk->changed = paths->count;
    risk->spent = find_spent(earned, risk);
    return true;
}
