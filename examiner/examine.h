/* The examiner: runs checks on a snapshot, signs what it saw, and puts that on the ledger. */
#pragma once

#include "examiner/bundle.h"
#include "examiner/read_facts.h"

/* What the ledger allows a run, and demands of it. Each list has an item for each check. */
typedef struct {
    bool *is_due;          /* it is selected, and this audience may learn how it fares */
    bool *is_recalled;     /* it is due, but is told from the record and not run again */
    size_t *confirmations; /* how many more runs a pass needs */
} RunPlan;

typedef struct Occasion {
    const char *workspace;
    const char *change;
    const Tree *base; /* the commit at which that began, or NULL */
    Strings delivers; /* sorted */
    bool is_for_builder;
    bool is_during_run;
    Shard shard;
    bool leaves_change_open; /* a shard's: its results count for the change that collects them */
    RunPlan (*plan)(Pool *pool, const Baseline *baseline, const Facts *facts,
                    const struct Occasion *occasion, const bool *selected);
} Occasion;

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
MUST_CHECK bool examine(Pool *pool, const RunOrder *order, Occasion occasion, Ledger *ledger,
                        Examination *examination, Error *error);
/* Records what other machines have run, each bundle once. It fails unless they are all of the
 * order's workspace. The examination then has the checks of them all. */
MUST_CHECK bool examine_bundles(Pool *pool, const RunOrder *order, Occasion occasion,
                                const Bundle *bundles, size_t count, Ledger *ledger,
                                Examination *examination, Error *error);
