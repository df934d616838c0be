/* The outcome of examining one snapshot, whether its checks ran here or on shards. */
#pragma once

#include "examiner/run/run_plan.h"

typedef struct {
    Run run;
    RunPlan plan;
    uint64_t entry;      /* the number of the ledger entry that records the run, or 0 */
    Digest announcement; /* the digest of the run's `attempt` entry, if it has one */
    Facts facts;         /* about the snapshot, this run included */
    const char *change;
    Strings delivers;
    bool is_unchanged; /* the snapshot was examined before, by every check that is due */
    size_t attempts;   /* how many the change has used */
    /* The change has used more attempts than a gate allows. A builder's run then includes no hidden
     * check. */
    bool is_exhausted;
} Examination;
