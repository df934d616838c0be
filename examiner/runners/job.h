/* The job that runs a `tests:` check. */
#pragma once

#include "examiner/bridge/crossing.h"
#include "examiner/prepare/setup.h"
#include "examiner/runners/runner.h"

typedef struct {
    const TestSide *tests;
    const Crossing *crossing; /* NULL for tests that the check brings */
} RunnerBridge;

/* The check's `run`, or about what a person would type for its `tests`. */
Strings runner_command(Pool *pool, const Check *check);
/* Plans a run, and gives `job` its command and a view of its own, which the caller may drop once
 * the job has ended. `plan` receives what runner_judge needs; if it is NULL, no tripwire runs.
 * `bridge` is NULL unless the tests cross the bridge. */
MUST_CHECK bool runner_job(Pool *pool, Stage *stage, const Check *check, const RunnerBridge *bridge,
                           RunnerPlan *plan, Job *job, Error *error);
