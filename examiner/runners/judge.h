/* What the reports of a `tests:` check make of its result. */
#pragma once

#include "examiner/prepare/job_io.h"
#include "examiner/runners/runner.h"

/* As cases_judge, for the run that `plan` made. */
TestReport runner_judge(Pool *pool, const Check *check, const RunnerPlan *plan,
                        const Strings *secrets, JobEnd *end);
