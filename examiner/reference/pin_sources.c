#include "examiner/reference/pin_sources.h"

#include "examiner/reference/accepted_change.h"
#include "examiner/source/archive.h"

static LazyTree *lazy_tree(PinSources *sources, const Digest *digest, const Tree *tree) {
    EACH (known, sources->all)
        if (digest_equal(&(*known)->digest, digest))
            return *known;
    LazyTree *lazy = POOL_NEW(sources->pool, LazyTree);
    *lazy = (LazyTree){*digest, tree};
    VEC_PUSH(sources->pool, &sources->all, lazy);
    return lazy;
}

bool sources_open(const PinSources *sources, LazyTree *lazy, Error *error) {
    SCOPED_POOL(local);
    const Store *store = sources->options->store;
    if (lazy->tree)
        return true;
    if (chunks_has(store, &lazy->digest))
        return archive_list_stored(sources->pool, store, &lazy->digest,
                                   sources->project->cache.real, &lazy->tree, error) ||
               FAIL_OPENLY(error);
    error_set(error, "the pinned tests are in snapshot %s, which this machine does not have",
              digest_short(local, &lazy->digest));
    error_set_advice(error, "A principal can run `warrant pin` to take them from the workspace.");
    return FAIL_OPENLY(error);
}

bool sources_open_accepted(const PinSources *sources, LazyTree *lazy, const Tree **tree,
                           Error *error) {
    if (!sources_open(sources, lazy, error))
        return false;
    *tree = accepted_apply(sources->pool, lazy->tree, sources->snapshot->tree, &sources->accepted);
    return true;
}

/* The latest that counts for this run, or NULL. */
static const Pin *pin_of(const PinOptions *options, const Digest *snapshot) {
    const Pin *found = NULL;
    EACH (pin, options->pins)
        if (pin->stamp.seq <= options->pinning.pin && digest_equal(&pin->snapshot, snapshot))
            found = pin;
    return found;
}

/* Pinning accepts a snapshot's tests, and not that its code fails them. */
static void find_proven(PinSources *sources) {
    const Pin *pin = pin_of(sources->options, &sources->base->digest);
    sources->proven = sources->base;
    if (pin && pin->proven.text[0] != '\0')
        sources->proven = lazy_tree(sources, &pin->proven, NULL);
}

/* If the snapshot makes the pin's difference, its paths are accepted. If not, `is_in_base` tells
 * whether the base has it already. */
static bool follow_pin(PinSources *sources, const Pin *pin, bool *is_in_base, Error *error) {
    const Store *store = sources->options->store;
    const size_t accepted = sources->accepted.count;
    *is_in_base =
        pin->difference.text[0] == '\0' || digest_equal(&pin->snapshot, &sources->base->digest);
    if (*is_in_base)
        return true;
    if (!sources_open(sources, sources->base, error) ||
        !accepted_find(sources->pool, store, pin, sources->base->tree, sources->snapshot->tree,
                       &sources->accepted, error))
        return false;
    if (sources->accepted.count > accepted)
        return true;
    /* Else a change that took back one file of the pin would free the next from all of it. */
    *is_in_base = digest_equal(&pin->snapshot, &sources->options->landed);
    return *is_in_base || accepted_has_landed(store, pin, sources->base->tree, is_in_base, error);
}

/* The reference is the latest pin that the base has. Later ones are of changes under way, and one
 * of them may be this change's. */
static bool find_reference(PinSources *sources, Error *error) {
    const PinOptions *options = sources->options;
    for (size_t i = options->pins.count; i-- > 0;) {
        const Pin *pin = &options->pins.items[i];
        bool is_in_base = false;
        if (pin->stamp.seq > options->pinning.pin)
            continue;
        if (!follow_pin(sources, pin, &is_in_base, error))
            return false;
        const bool is_reference = is_in_base || i == 0;
        if (!sources->for_bridge && (is_reference || sources->accepted.count > 0))
            sources->for_bridge = lazy_tree(sources, &pin->snapshot, NULL);
        if (is_reference) {
            sources->reference = lazy_tree(sources, &pin->snapshot, NULL);
            return true;
        }
    }
    return FAIL(error, "the ledger has no pin for this run");
}

/* A principal has seen all of a pinned snapshot, the tests inside its sources too. That holds until
 * the base moves on, by a merge or by a later pin. */
static bool is_accepted_whole(const PinSources *sources) {
    const Pin *own = pin_of(sources->options, &sources->snapshot->digest);
    const Pin *of_base = pin_of(sources->options, &sources->base->digest);
    if (!own || (of_base && of_base->stamp.seq > own->stamp.seq))
        return false;
    return digest_equal(&own->proven, &sources->proven->digest);
}

bool sources_find(Pool *pool, const Project *project, const PinOptions *options,
                  const LazyTree *snapshot, PinSources *sources, Error *error) {
    *sources = (PinSources){.pool = pool, .project = project, .options = options};
    sources->snapshot = lazy_tree(sources, &snapshot->digest, snapshot->tree);
    sources->base = lazy_tree(sources, &options->pinning.base, options->base);
    find_proven(sources);
    if (is_accepted_whole(sources))
        sources->base = sources->snapshot;
    return find_reference(sources, error) || FAIL_OPENLY(error);
}
