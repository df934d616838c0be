/* The job that runs a `tests:` check. */
#pragma once

#include "examiner/runners/runner.h"
#include "examiner/stage.h"

/* The check's `run`, or about what a person would type for its `tests`. */
Strings runner_command(Pool *pool, const Check *check);
/* Plans a run, and gives `job` its command and a view of its own, which the caller may drop once
 * the job has ended. Without a `plan` to judge the run by, there is no tripwire. */
MUST_CHECK bool runner_job(Pool *pool, Stage *stage, const Check *check, RunnerPlan *plan, Job *job,
                           Error *error);
