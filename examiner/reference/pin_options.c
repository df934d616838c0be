#include "examiner/reference/pin_options.h"

#include "examiner/source/source.h"

/* The base of a warrant that another machine has given may be only in git. */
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
    if (*source.rev == '\0' || !source_list(pool, run->project, source, &tree, &absent))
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
    if (facts->pinning.pin == 0 || digest_equal(wanted, &facts->snapshot) ||
        chunks_has(store, wanted))
        return true;
    const Tree *base = find_base(pool, run, origin, facts);
    if (!base)
        return true;
    if (!snapshot_take(base, (SnapshotCopies){.store = store}, &stored, error))
        return false;
    if (digest_equal(&stored.digest, wanted))
        options->base = base;
    return true;
}
