/* Decides the result of a `tests:` check from the reports of its suite and its tripwires. */
#pragma once

#include "examiner/prepare/job_io.h"
#include "examiner/runners/runner.h"

/* The counterpart of cases_judge for a run that runner_job has planned. Sets the result in `end`,
 * adds the reason for a failure to its output, and gives the cases. */
TestReport runner_judge(Pool *pool, const Check *check, const RunnerPlan *plan,
                        const Strings *secrets, JobEnd *end);
