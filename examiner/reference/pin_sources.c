#include "examiner/reference/pin_sources.h"

#include "examiner/reference/accepted_change.h"
#include "examiner/source/archive.h"

/* There is one LazyTree for each digest, so two of them can be compared as pointers. */
static LazyTree *intern_tree(PinSources *sources, const Digest *digest, const Tree *tree) {
    EACH (known, sources->all)
        if (digest_equal(&(*known)->digest, digest))
            return *known;
    LazyTree *lazy = POOL_NEW(sources->pool, LazyTree);
    *lazy = (LazyTree){.digest = *digest, .tree = tree};
    VEC_PUSH(sources->pool, &sources->all, lazy);
    return lazy;
}

bool sources_open(const PinSources *sources, LazyTree *lazy, Error *error) {
    SCOPED_POOL(local);
    const Store *store = sources->options->store;
    if (lazy->tree)
        return true;
    if (!chunks_has(store, &lazy->digest)) {
        error_set(error, "the pinned tests are in snapshot %s, which this machine does not have",
                  digest_short(local, &lazy->digest));
        error_set_advice(error,
                         "A principal can run `warrant pin` to take them from the workspace.");
        return FAIL_OPENLY(error);
    }

    if (!archive_list_stored(sources->pool, store, &lazy->digest, sources->project->cache.real,
                             &lazy->tree, error))
        return FAIL_OPENLY(error);
    return true;
}

bool sources_open_accepted(const PinSources *sources, LazyTree *lazy, const Tree **tree,
                           Error *error) {
    if (!sources_open(sources, lazy, error))
        return false;
    *tree = accepted_apply(sources->pool, lazy->tree, sources->snapshot->tree, &sources->accepted);
    return true;
}

/* The latest pin of `snapshot` that counts for this run, or NULL. */
static const Pin *latest_pin_of(const PinOptions *options, const Digest *snapshot) {
    const Pin *found = NULL;
    EACH (pin, options->pins)
        if (pin->stamp.seq <= options->pinning.pin && digest_equal(&pin->snapshot, snapshot))
            found = pin;
    return found;
}

/* A pin accepts a snapshot's tests, but not that its code fails them. So if the base is a pin, only
 * the failures of that pin's own base are excused. */
static void find_proven(PinSources *sources) {
    const Pin *pin = latest_pin_of(sources->options, &sources->base->digest);
    sources->proven = sources->base;
    if (pin && pin->proven.text[0] != '\0')
        sources->proven = intern_tree(sources, &pin->proven, NULL);
}

/* If the snapshot makes the edits that `pin` accepts, adds their paths to `sources->accepted`.
 * Otherwise `is_in_base` tells whether the base already contains the pin's change. */
static bool follow_pin(PinSources *sources, const Pin *pin, bool *is_in_base, Error *error) {
    const Store *store = sources->options->store;
    const size_t accepted = sources->accepted.count;
    *is_in_base =
        pin->difference.text[0] == '\0' || digest_equal(&pin->snapshot, &sources->base->digest);
    if (*is_in_base)
        return true;
    if (!sources_open(sources, sources->base, error))
        return false;
    if (!accepted_find(sources->pool, store, pin, sources->base->tree, sources->snapshot->tree,
                       &sources->accepted, error))
        return false;
    if (sources->accepted.count > accepted)
        return true;

    /* A pin that has once landed stays landed. Otherwise a change that reverted one of its files
     * would free the next change from the whole pin. */
    *is_in_base = digest_equal(&pin->snapshot, &sources->options->landed);
    if (*is_in_base)
        return true;
    return accepted_has_landed(store, pin, sources->base->tree, is_in_base, error);
}

/* The reference is the latest pin that the base contains, or else the first pin. Later pins belong
 * to changes under way, and one of them may be this change's. */
static bool find_reference(PinSources *sources, Error *error) {
    const PinOptions *options = sources->options;
    for (size_t left = options->pins.count; left > 0; left--) {
        const Pin *pin = &options->pins.items[left - 1];
        bool is_in_base = false;
        if (pin->stamp.seq > options->pinning.pin)
            continue;
        if (!follow_pin(sources, pin, &is_in_base, error))
            return false;
        const bool is_reference = is_in_base || left == 1;
        const bool is_own_pin = sources->accepted.count > 0;
        if (!sources->for_bridge && (is_reference || is_own_pin))
            sources->for_bridge = intern_tree(sources, &pin->snapshot, NULL);
        if (is_reference) {
            sources->reference = intern_tree(sources, &pin->snapshot, NULL);
            return true;
        }
    }
    return FAIL(error, "the ledger has no pin for this run");
}

/* Whether the snapshot is pinned and may serve as its own base. A principal has seen all of a
 * pinned snapshot, including the tests inside its sources. That holds until the base moves on, by a
 * merge or by a later pin. */
static bool is_accepted_whole(const PinSources *sources) {
    const Pin *own = latest_pin_of(sources->options, &sources->snapshot->digest);
    const Pin *of_base = latest_pin_of(sources->options, &sources->base->digest);
    if (!own || (of_base && of_base->stamp.seq > own->stamp.seq))
        return false;
    return digest_equal(&own->proven, &sources->proven->digest);
}

bool sources_find(Pool *pool, const Project *project, const PinOptions *options,
                  const LazyTree *snapshot, PinSources *sources, Error *error) {
    *sources = (PinSources){.pool = pool, .project = project, .options = options};
    sources->snapshot = intern_tree(sources, &snapshot->digest, snapshot->tree);
    sources->base = intern_tree(sources, &options->pinning.base, options->base);
    /* First, since is_accepted_whole compares the proven snapshot of the real base. */
    find_proven(sources);
    if (is_accepted_whole(sources))
        sources->base = sources->snapshot;
    if (!find_reference(sources, error))
        return FAIL_OPENLY(error);
    return true;
}
