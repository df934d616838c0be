/* A check's `cases:` divides its tests among promises, which makes one check for each promise. This
 * module selects the tests that count for one promise: those that `cases:` gives to it, and those
 * that it gives to no promise. Call selection_narrow before the run, and selection_filter after it.
 */
#pragma once

#include "examiner/runners/runner.h"
#include "policy/checks.h"

/* Whether a case is the listed test, or a part of it. */
bool selection_is_case_of(const ListedTest *test, const char *name);
/* Moves the listed tests of other promises to `plan->dropped`. Fails if the check names a test that
 * its files do not have. */
MUST_CHECK bool selection_narrow(Pool *pool, const Check *check, RunnerPlan *plan, Error *error);
/* Takes the cases of other promises away, and tells how many of them had failed. */
size_t selection_filter(const Check *check, const RunnerPlan *plan, TestReport *cases);
