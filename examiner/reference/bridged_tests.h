/* Which tests of the repository's own suite must also pass across the bridge.
 *
 * They are the tests of a pinned snapshot that pass across the bridge with that snapshot's own
 * library. So only a principal can change the set, and no builder's code runs while it is found.
 *
 * Call crossing_plan, then crossing_confirm, run the check, and end with crossing_conclude. */
#pragma once

#include "examiner/reference/base_runs.h"

typedef struct {
    BaseRuns runs;           /* across the bridge, on the pinned snapshot */
    const TestRoster *found; /* the roster of the latest of `runs` */
    Strings tests;           /* the tests that crossed when all were tried */
    Crossing selected;       /* points to `tests` */
} CrossingPlan;

/* Whether `check` runs the repository's suite, and takes part of the suite across the bridge. */
bool crossing_is_planned(const Check *check, const RunOptions *options);
/* Tries every test of the suite, to find those that cross. */
extern const Crossing CROSSING_ALL;

/* Tries every test across the bridge once, with the tests and the library of `tree`. Nothing is
 * cached. */
MUST_CHECK bool crossing_try(Pool *pool, const Project *project, const Check *suite,
                             const Tree *tree, RunWatcher *watcher, CheckRun *result, Error *error);
/* Tries every test across the bridge on `pinned`, unless the cache knows that run. `plan` points
 * into itself, so it must not be copied. */
MUST_CHECK bool crossing_plan(const BaseRuns *native, const Check *check, LazyTree *pinned,
                              CrossingPlan *plan, Error *error);
/* Runs only `plan->tests` on `pinned`, as a change's run will, since a test may depend on another
 * that does not cross. `plan->found` becomes the roster of this run. */
MUST_CHECK bool crossing_confirm(const Check *check, LazyTree *pinned, CrossingPlan *plan,
                                 Error *error);
/* For a check that has passed: records in its evidence how many tests passed across the bridge.
 * `plan` is NULL if the check brings its own tests. `bridged` is the report of the run across the
 * bridge, or NULL if there was none, as when the snapshot is itself the pinned one. */
void crossing_conclude(Pool *pool, const CrossingPlan *plan, const TestReport *bridged,
                       CheckRun *result);
