/* Finds out whether the tests that have failed a run are flaky on the base. Only the base can
 * excuse a test: one that passes by chance on the snapshot may have a race that the builder wrote.
 */
#pragma once

#include "examiner/reference/check_plan.h"
#include "examiner/reference/run_envs.h"

typedef struct {
    RunEnvs *run_envs;
    BaseRuns *base_runs;
    const PlannedRun *run; /* that has failed */
    RunEnvTask task;       /* likewise */
} FlakySearch;

/* `is_explained` tells whether all of them are, which the run's roster then knows. */
MUST_CHECK bool flaky_explain(const FlakySearch *search, const Strings *suspects,
                              bool *is_explained, Error *error);
