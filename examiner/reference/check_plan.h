/* On which trees one check must pass, and what is expected of it on each. */
#pragma once

#include "examiner/reference/bridged_tests.h"
#include "examiner/reference/views.h"

typedef struct {
    const SnapshotView *view; /* NULL for the snapshot as it ships */
    LazyTree *base;           /* on which its roster or its floor was taken; or NULL */
    Expectation expectation;
} PlannedRun;

typedef struct {
    const Check *check;
    bool has_roster;
    VEC(PlannedRun) runs;   /* the snapshot as it ships comes first */
    CrossingPlan *crossing; /* or NULL. Its run, if it has one, comes last */
} CheckPlan;

/* Whether it runs the repository's own tests, and may tell their names. */
bool check_has_roster(const Check *check);
/* It may run the check on the base. */
MUST_CHECK bool check_plan_make(Views *views, BaseRuns *base_runs, const Check *check,
                                CheckPlan *plan, Error *error);
