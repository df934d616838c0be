/* Which tests of the repository's own suite must also pass across the bridge.
 *
 * They are those of the reference that cross with the reference's library, as far as the base
 * still passes them there. So no change decides that, and nor does the one before it. */
#pragma once

#include "examiner/reference/base_runs.h"

typedef struct {
    const TestRoster *found; /* with the reference's library */
    Strings tests;           /* those of it that cross */
    bool needs_run;          /* there are any, and the snapshot is not the reference. Then: */
    Crossing of_those;
    BaseRuns finding; /* runs of the whole suite */
    BaseRuns keeping; /* runs of those tests */
    /* Either of the two, and what it has found on the base. NULL if the snapshot is the base. */
    BaseRuns *of_base;
    const TestRoster *roster;
} CrossingPlan;

/* Whether it runs the repository's suite, and takes part of that across the bridge. */
bool crossing_is_planned(const Check *check, const RunOrder *order);
/* It may run the check on the reference and the base. The plan points into itself. */
MUST_CHECK bool crossing_plan(const BaseRuns *native, const Check *check, CrossingPlan *plan,
                              Error *error);
/* For a check that has passed: records how many of its tests have done so across the bridge.
 * `plan` is NULL for tests that it brings. `bridged` are the cases of the plan's run, or NULL. */
void crossing_conclude(Pool *pool, const CrossingPlan *plan, const Cases *bridged,
                       CheckRun *result);
