/* Which checks a run takes, and how often, by what the ledger says of its snapshot and its change.
 */
#pragma once

#include "examiner/read_facts.h"
#include "examiner/record/shard_bundle.h"

/* What the ledger allows a run, and demands of it. Each list has an item for each check. */
typedef struct {
    bool *is_due;          /* it is selected, and this audience may learn how it fares */
    bool *is_recalled;     /* it is due, but is told from the record and not run again */
    size_t *confirmations; /* how many more runs a pass needs */
} RunPlan;

typedef struct {
    const char *workspace;
    const char *change;
    const Tree *base;       /* the commit at which that began, or NULL */
    const Lineage *lineage; /* NULL if no check is shared */
    const Tree *target;     /* that it names, or NULL */
    Strings delivers;       /* sorted */
    bool is_for_builder;
    bool is_during_run;
    Shard shard;
    bool leaves_change_open; /* a shard's: its results count for the change that collects them */
} RunContext;

/* `selected` has an item for each check. NULL is all of them. */
RunPlan run_plan(Pool *pool, const Baseline *baseline, const Facts *facts,
                 const RunContext *run_context, const bool *selected);
