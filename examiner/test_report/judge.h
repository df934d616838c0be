/* Decides whether a check's report of its cases supports a pass. For a check without a report, the
 * counts that its test runner printed are used instead. */
#pragma once

#include "examiner/prepare/job_io.h"
#include "examiner/test_report/test_report.h"

/* Turns a pass that the report does not support into a failure. Adds the reason and the failed
 * cases to the output, with `secrets` blotted out. */
TestReport cases_judge(Pool *pool, const Check *check, bool is_first_edition,
                       const Strings *secrets, JobEnd *end);
/* The last step of cases_judge, which other judges share. Removes secrets and control characters
 * from the cases, and fails the check if `why` is not NULL. */
void cases_conclude(Pool *pool, const char *why, const Strings *secrets, TestReport *cases,
                    JobEnd *end);
