/* What the reports of a `tests:` check make of its result. */
#pragma once

#include "examiner/runners/runner.h"
#include "examiner/task.h"

/* As cases_judge, for the run that `plan` made. */
Cases runner_judge(Pool *pool, const Check *check, const RunnerPlan *plan, const Strings *secrets,
                   TaskEnd *end);
