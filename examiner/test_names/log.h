/* The log that listeners write. Runners may work side by side, so each line starts with the ID of
 * its run:
 *
 *   ID start RUNNER
 *   ID passed NAME      or skipped, or failed
 *   ID text LINE        of what cargo or mvn has reported, for the reader of that
 *   ID tripwire         a test that was made to fail has passed
 *   ID end              the runner has come to its end, or has failed openly */
#pragma once

#include "examiner/prepare/job_io.h"
#include "examiner/test_report/test_report.h"

/* Fills only `cases->named`, in no order. Returns why the check must not pass, or NULL. */
const char *names_read_log(Pool *pool, const Buf *bytes, TestReport *cases);
/* Gives the names for a check that had listeners, and fails it if its log objects. */
TestReport names_judge(Pool *pool, const Strings *secrets, JobEnd *end);
