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
static bool read_listing(Pool *pool, const Session *session, const Entry *warrant, json_t **listing,
                         Digest *digest, Error *error) {
    Digest stored;
    if (!json_get_digest(warrant->data, "snapshot", digest))
        return FAIL(error, "its data is malformed");
    if (!json_get_digest(warrant->data, "listing", &stored))
        return FAIL(error, "it has no listing");
    return store_get_json(pool, &session->ledger->store, &stored, listing, error);
}

/* Whether `path`, or a folder above it, was left out of the snapshot. */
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

/* Adds to `paths` each path in which the snapshot differs from the listing `before`, unless `seen`
 * has it. A file that the snapshot leaves out by the policy's patterns has not been deleted. */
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

/* Compares the snapshot with the base of --base or --merge-into. A path that differs has changed in
 * any case. The other paths are known to be unchanged only if the base is trusted: it is named by
 * a whole commit ID, or the ledger vouches for its files. */
static bool compare_with_named(const Session *session, const Gate *gate, Map *seen, Strings *paths,
                               Risk *risk, bool *is_trusted, Error *error) {
    SCOPED_POOL(local);
    NamedBase base;
    json_t *before = NULL;
    Digest digest;
    *is_trusted = false;
    if (!named_base_list(local, session, &base, error))
        return false;
    if (!base.name)
        return true;

    if (!list_tree(local, base.tree, &before, &digest, error))
        return FAIL_OPENLY(error);
    add_differences(session, before, seen, paths);

    *is_trusted = base.is_id;
    if (!base.is_id && !base_trust_read(session->ledger, &digest, gate->name, is_trusted, error))
        return false;
    if (*is_trusted)
        risk->base = digest;
    else
        risk->untrusted_base = base.name;
    return true;
}

typedef struct {
    json_t *base;
    json_t *latest; /* NULL if the latest warrant is the base */
    Digest base_snapshot;
} Listings;

/* False if no warrant can be the base, or if a listing is missing. */
static bool read_listings(Pool *pool, const Session *session, const LatestWarrants *warrants,
                          Listings *listings) {
    Error ignored;
    Digest latest_snapshot;
    if (warrants->base.seq == 0)
        return false;
    if (!read_listing(pool, session, &warrants->base, &listings->base, &listings->base_snapshot,
                      &ignored))
        return false;
    if (warrants->latest.seq == warrants->base.seq)
        return true;
    return read_listing(pool, session, &warrants->latest, &listings->latest, &latest_snapshot,
                        &ignored);
}

/* Compares the snapshot with the base: the latest warrant that is not in doubt. */
static Measure compare_with_warrants(const Session *session, const LatestWarrants *warrants,
                                     Risk *risk, Map *seen, Strings *paths) {
    SCOPED_POOL(local);
    Listings listings = {0};
    if (!read_listings(local, session, warrants, &listings)) {
        /* Every file counts as new. If there has been a warrant, files may also have been deleted
         * since, and MEASURED_IN_PART puts the change in every class. */
        add_differences(session, NULL, seen, paths);
        return warrants->latest.seq == 0 ? MEASURED_ON_WARRANTS : MEASURED_IN_PART;
    }

    add_differences(session, listings.base, seen, paths);
    /* Measured against an older base alone, undoing the work since would look like no change. */
    if (listings.latest)
        add_differences(session, listings.latest, seen, paths);
    risk->base = listings.base_snapshot;
    return MEASURED_ON_WARRANTS;
}

bool risk_assess(const Session *session, const Gate *gate, const LatestWarrants *warrants,
                 Risk *risk, Strings *paths, Error *error) {
    Measure measure = MEASURED_ON_NAMED_BASE;
    Map seen = {0};
    bool has_named_base = false;
    if (!compare_with_named(session, gate, &seen, paths, risk, &has_named_base, error))
        return false;
    if (!has_named_base) {
        measure = compare_with_warrants(session, warrants, risk, &seen, paths);
        strings_sort(paths);
    }
    risk_judge(session->call->pool, &session->project.baseline.policy.risk, warrants, paths,
               measure, risk);
    return true;
}
