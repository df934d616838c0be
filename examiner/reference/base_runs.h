/* Runs a visible check on the base, or on a view of the base, to learn which tests pass there.
 *
 * The resulting rosters are kept in the cache. So are those of a snapshot's own runs, for the day
 * when that snapshot is a base. None of this goes on the ledger. */
#pragma once

#include "examiner/reference/pin_sources.h"
#include "examiner/run/run.h"

#define ROSTER_CACHE "rosters"

typedef struct {
    Pool *pool;
    const RunOptions *options;
    const PinSources *sources;
    const char *tag;   /* the snapshot's git tag, which the base is given too */
    bool only_recalls; /* take rosters from the cache alone, and run nothing */
    Digest host;       /* of this machine's state; an empty text until it is needed */
    /* If not NULL, each tree runs across the bridge, with its own tests. */
    const Crossing *crossing;
    Map rosters; /* TestRoster, by its key in the cache */
} BaseRuns;

/* Gives the roster of `check` on `tree`, and runs the check unless an earlier run is known. The
 * same arguments give the same pointer, so a holder sees the runs that are added later. */
MUST_CHECK bool base_runs_get(BaseRuns *runs, const Check *check, LazyTree *tree,
                              TestRoster **roster, Error *error);
/* Runs `check` on `tree` once more, and adds the run to the roster. */
MUST_CHECK bool base_runs_repeat(BaseRuns *runs, const Check *check, LazyTree *tree, Error *error);
/* Adds a run that the caller has made to the roster of `tree`. */
MUST_CHECK bool base_runs_remember(BaseRuns *runs, const CheckRun *run, const Digest *tree,
                                   Error *error);
