/* The examiner: runs checks on a snapshot, signs what it saw, and puts that on the ledger. */
#pragma once

#include "examiner/run/run_plan.h"

typedef struct {
    Run run;
    RunPlan plan;
    uint64_t entry;
    Digest announcement; /* the digest of its `attempt` entry, if it has one */
    Facts facts;         /* about the snapshot, this run included */
    const char *change;
    Strings delivers;
    bool is_unchanged; /* it was examined before */
    size_t attempts;   /* of the change */
    /* They are more than a gate allows. A builder's run then has no hidden check. */
    bool is_exhausted;
} Examination;

/* One entry has all the results, unless the run is broken off or is a shard's. Its failures are
 * recorded in any case. */
MUST_CHECK bool examine(Pool *pool, const RunOptions *options, RunContext run_context,
                        Ledger *ledger, Examination *examination, Error *error);
