/* Decides which checks a run includes, and how often each must pass, from what the ledger says
 * about the snapshot and the change. */
#pragma once

#include "examiner/read_facts.h"
#include "examiner/record/shard_bundle.h"

/* What the ledger allows a run, and demands of it. Each list has an item for each check. */
typedef struct {
    bool *is_due;      /* selected, and whoever asked for the run may learn its result */
    bool *is_recalled; /* due, but its result is taken from the ledger and it is not run again */
    size_t *confirmations; /* how many more runs a pass needs */
} RunPlan;

/* On whose behalf, and for which change, a run is made. */
typedef struct {
    const char *workspace;
    const char *change;
    const Tree *base;       /* the commit at which the change began, or NULL */
    const Lineage *lineage; /* NULL if no check is shared */
    const Tree *target;     /* the files of --merge-into, if there is a lineage; or NULL */
    Strings delivers;       /* sorted */
    bool is_for_builder;
    bool is_during_run;
    Shard shard;
    bool omits_change; /* for a shard: its results count for the change that collects them */
} RunContext;

/* `selected` has an item for each check. NULL is all of them. */
RunPlan run_plan(Pool *pool, const Baseline *baseline, const Facts *facts,
                 const RunContext *run_context, const bool *selected);
