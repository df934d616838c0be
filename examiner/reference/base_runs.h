/* Runs of a visible check on the base, or on a view of it. They are kept in the cache, as are a
 * snapshot's own runs for the day when it is a base. Nothing of them goes on the ledger. */
#pragma once

#include "examiner/reference/pin_sources.h"
#include "examiner/run/run.h"

#define ROSTER_CACHE "rosters"

typedef struct {
    Pool *pool;
    const RunOptions *options;
    const PinSources *sources;
    const char *tag;   /* that git gives the snapshot, and so the base too */
    bool only_recalls; /* and runs nothing */
    Digest host;       /* its text is empty until it is needed */
    const Crossing
        *crossing; /* unless it is NULL, each tree runs across the bridge with its own tests */
    Map rosters;   /* by their names in the cache */
} BaseRuns;

/* Runs the check unless an earlier run is known. The same arguments give the same roster again. */
MUST_CHECK bool base_runs_get(BaseRuns *runs, const Check *check, LazyTree *tree,
                              TestRoster **roster, Error *error);
/* Adds one more run to that roster. */
MUST_CHECK bool base_runs_repeat(BaseRuns *runs, const Check *check, LazyTree *tree, Error *error);
MUST_CHECK bool base_runs_remember(BaseRuns *runs, const CheckRun *run, const Digest *tree,
                                   Error *error);
