/* What a check's report makes of its result; or, if it has none, what its test runner printed. */
#pragma once

#include "examiner/prepare/job_io.h"
#include "examiner/test_report/test_report.h"

/* Turns a pass that the report does not bear out into a failure, and adds to the output why, with
 * the failing cases. `secrets` are blotted out of those. */
TestReport cases_judge(Pool *pool, const Check *check, bool is_first_edition,
                       const Strings *secrets, JobEnd *end);
/* The last step of that: makes the cases fit to show, and fails the check if there is a `why`. */
void cases_conclude(Pool *pool, const char *why, const Strings *secrets, TestReport *cases,
                    JobEnd *end);
