#include "cli/shared/risk.h"

#include "base/gitignore.h"
#include "base/text.h"
#include "cli/shared/named_base.h"
#include "gatekeeper/risk.h"

#include <string.h>

static bool list_tree(Pool *pool, const Tree *tree, json_t **listing, Digest *digest,
                      Error *error) {
    Snapshot snapshot;
    *listing = json_own(pool, json_build("{}"));
    if (!snapshot_take(tree, (SnapshotCopies){.listing = *listing}, &snapshot, error))
        return false;
    *digest = snapshot.digest;
    return true;
}

/* A warrant has a listing only if the policy had classes of risk when it was granted. */
static bool list_earned(Pool *pool, const Session *session, const Entry *warrant, json_t **listing,
                        Digest *digest, Error *error) {
    Digest stored;
    if (!json_get_digest(warrant->data, "snapshot", digest))
        return FAIL(error, "its data is malformed");
    if (!json_get_digest(warrant->data, "listing", &stored))
        return FAIL(error, "it has no listing");
    return store_get_json(pool, &session->ledger->store, &stored, listing, error);
}

/* Whether it is a path that was left out, or lies in such a folder. */
static bool is_left_out(const Map *left_out, const char *path) {
    SCOPED_POOL(local);
    char *part = pool_printf(local, "%s", path);
    for (char *slash = strrchr(part, '/'); slash; slash = strrchr(part, '/')) {
        if (map_get(left_out, part))
            return true;
        *slash = '\0';
    }
    return map_get(left_out, part) != NULL;
}

/* What a commit has and a folder's snapshot excludes has not been deleted. */
static void add_differences(const Session *session, json_t *before, Map *seen, Strings *paths) {
    SCOPED_POOL(local);
    Pool *pool = session->call->pool;
    const Ignore excluded = ignore_compile(local, &session->project.baseline.policy.exclude);
    const Strings differences = listing_differences(local, before, session->listing);
    Map left_out = {0};
    EACH (path, session->tree->left_out)
        (void)map_add(local, &left_out, *path);
    EACH (each, differences) {
        const char *path = text_percent_decode(pool, *each);
        const bool is_excluded = is_left_out(&left_out, path) && ignore_selects(&excluded, path);
        if (!is_excluded && map_add(pool, seen, path))
            VEC_PUSH(pool, paths, path);
    }
}

/* What differs from the named base has changed in any case. Only if that base counts is all else
 * known to be as it was. */
static bool compare_with_named(const Session *session, const Gate *gate, Map *seen, Strings *paths,
                               Risk *risk, bool *counts, Error *error) {
    SCOPED_POOL(local);
    NamedBase base;
    json_t *before = NULL;
    Digest digest;
    *counts = false;
    if (!named_base_list(local, session, &base, error))
        return false;
    if (!base.name)
        return true;
    if (!list_tree(local, base.tree, &before, &digest, error))
        return FAIL_OPENLY(error);
    add_differences(session, before, seen, paths);
    *counts = base.is_id;
    if (!base.is_id && !base_trust_read(session->ledger, &digest, gate->name, counts, error))
        return false;
    if (*counts)
        risk->base = digest;
    else
        risk->untrusted_base = base.name;
    return true;
}

/* With the latest too, or falling back to an older base would hide what undoes the work since.
 * False if it cannot be told what was deleted. */
static bool compare_with_warrants(const Session *session, const LatestWarrants *earned, Risk *risk,
                                  Map *seen, Strings *paths) {
    SCOPED_POOL(local);
    json_t *base = NULL;
    json_t *latest = NULL;
    Digest digests[2];
    Error lost;
    const bool is_known =
        earned->base.seq > 0 &&
        list_earned(local, session, &earned->base, &base, &digests[0], &lost) &&
        (earned->latest.seq == earned->base.seq ||
         list_earned(local, session, &earned->latest, &latest, &digests[1], &lost));
    add_differences(session, is_known ? base : NULL, seen, paths);
    if (is_known && latest)
        add_differences(session, latest, seen, paths);
    if (is_known)
        risk->base = digests[0];
    strings_sort(paths);
    return is_known || earned->latest.seq == 0;
}

bool risk_assess(const Session *session, const Gate *gate, const LatestWarrants *earned, Risk *risk,
                 Strings *paths, Error *error) {
    Measure measure = MEASURED_ON_NAMED_BASE;
    Map seen = {0};
    bool has_named_base = false;
    if (!compare_with_named(session, gate, &seen, paths, risk, &has_named_base, error))
        return false;
    if (!has_named_base) {
        const bool is_whole = compare_with_warrants(session, earned, risk, &seen, paths);
        measure = is_whole ? MEASURED_ON_WARRANTS : MEASURED_IN_PART;
    }
    risk_judge(session->call->pool, &session->project.baseline.policy.risk, earned, paths, measure,
               risk);
    return true;
}
