/* Which tests of the repository's own suite must also pass across the bridge.
 *
 * They are those of a pinned snapshot that cross with its own library. So only a principal can
 * change them, and no builder's code runs while they are found. */
#pragma once

#include "examiner/reference/base_runs.h"

typedef struct {
    BaseRuns runs; /* on the pinned snapshot, which have given `found` */
    const TestRoster *found;
    Strings tests; /* those of it that cross */
    Crossing of_those;
} CrossingPlan;

/* Whether it runs the repository's suite, and takes part of that across the bridge. */
bool crossing_is_planned(const Check *check, const RunOptions *options);
/* Tries every test of the suite, to find those that cross. */
extern const Crossing CROSSING_ALL;

/* Does that once, with the tests and the library of `tree`. Nothing is kept. */
MUST_CHECK bool crossing_try(Pool *pool, const Project *project, const Check *suite,
                             const Tree *tree, RunWatcher *watcher, CheckRun *result, Error *error);
/* Runs the check on `pinned`, unless that run is known. The plan points into itself. */
MUST_CHECK bool crossing_plan(const BaseRuns *native, const Check *check, LazyTree *pinned,
                              CrossingPlan *plan, Error *error);
/* Runs those tests alone on `pinned`, as a change's run will, since one may need another that does
 * not cross. Only those that pass then stay in `found`. */
MUST_CHECK bool crossing_confirm(const Check *check, LazyTree *pinned, CrossingPlan *plan,
                                 Error *error);
/* For a check that has passed: records how many of its tests have done so across the bridge.
 * `plan` is NULL for tests that it brings. `bridged` are the cases of the plan's run, or NULL if
 * the snapshot is the pinned one. */
void crossing_conclude(Pool *pool, const CrossingPlan *plan, const TestReport *bridged,
                       CheckRun *result);
