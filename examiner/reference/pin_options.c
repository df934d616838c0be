#include "examiner/reference/pin_options.h"

#include "examiner/source/source.h"

/* Looks in git for a base that is not stored, as when another machine gave its warrant. Returns
 * NULL if it is not there. */
static const Tree *find_base(Pool *pool, const RunOptions *run, BaseOrigin origin,
                             const Facts *facts) {
    const Source source = {.workspace = origin.workspace,
                           .rev = facts->pinning.commit,
                           .into = *facts->pinning.into ? facts->pinning.into : NULL,
                           .is_bare = run->is_bare,
                           .may_be_new = true};
    const Tree *tree = NULL;
    Error absent;
    if (digest_equal(&facts->pinning.base, &facts->lineage->target))
        return origin.target;
    if (*source.rev == '\0')
        return NULL;
    if (!source_list(pool, run->project, source, &tree, &absent))
        return NULL;
    return tree;
}

bool pin_options_make(Pool *pool, const RunOptions *run, BaseOrigin origin, const Facts *facts,
                      Store *store, PinOptions *options, Error *error) {
    const Digest *wanted = &facts->pinning.base;
    Snapshot stored;
    *options = (PinOptions){.pinning = facts->pinning,
                            .pins = facts->pins.accepted,
                            .landed = facts->landed_reference,
                            .store = store};
    const bool needs_base = facts->pinning.pin != 0 && !digest_equal(wanted, &facts->snapshot);
    if (!needs_base || chunks_has(store, wanted))
        return true;

    const Tree *base = find_base(pool, run, origin, facts);
    if (!base)
        return true;
    if (!snapshot_take(base, (SnapshotCopies){.store = store}, &stored, error))
        return false;

    /* Git's tree counts only if it is the very snapshot that the ledger names. */
    if (digest_equal(&stored.digest, wanted))
        options->base = base;
    return true;
}
