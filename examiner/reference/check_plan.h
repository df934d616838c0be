/* Plans the runs of one check: the trees on which it must pass, and what is expected on each.
 * spec/pinning.md has the table of views that this implements. */
#pragma once

#include "examiner/reference/bridged_tests.h"
#include "examiner/reference/views.h"

typedef struct {
    const SnapshotView *view; /* NULL for the snapshot as it ships */
    LazyTree *base;           /* where the roster or floor was taken, or NULL */
    Expectation expectation;
} PlannedRun;

typedef struct {
    const Check *check;
    bool has_roster;
    VEC(PlannedRun) runs;   /* the snapshot as it ships comes first */
    CrossingPlan *crossing; /* or NULL. A run across the bridge comes last */
} CheckPlan;

/* Whether `check` runs the repository's own tests, and may report their names. */
bool check_has_roster(const Check *check);
/* To take rosters, this may run the check on the base and on the reference. */
MUST_CHECK bool check_plan_make(Views *views, BaseRuns *base_runs, const Check *check,
                                CheckPlan *plan, Error *error);
