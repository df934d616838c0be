/* Reads what ctest prints, among the marks of ctest.sh and ctest_exit.c.in. */
#pragma once

#include "examiner/runners/runner.h"

/* Follows the name of a test that passed by calling exit(0). If the code under test starts to exit
 * early like that, the test's name changes, and the roster reports the old name as missing. */
#define CTEST_EXIT_SUFFIX ", by exit(0)"

MUST_CHECK bool ctest_read_report(Pool *pool, const RunnerEnd *end, RunnerReport *report,
                                  Error *error);
