/* Finds out whether the tests that have failed a run are flaky on the base. Only the base can
 * excuse a test: one that passes by chance on the snapshot may have a race that the builder wrote.
 */
#pragma once

#include "examiner/reference/check_plan.h"
#include "examiner/reference/run_envs.h"

typedef struct {
    RunEnvs *run_envs;
    BaseRuns *base_runs;
    const PlannedRun *run; /* the run that has failed */
    RunEnvTask task;       /* how to repeat that run */
} FlakySearch;

/* Sets `is_explained` if all of `suspects` are flaky on the base. The run's roster then marks them
 * as flaky, so that a repeated run excuses them. */
MUST_CHECK bool flaky_explain(const FlakySearch *search, const Strings *suspects,
                              bool *is_explained, Error *error);
