/* Reads what ctest prints, among the marks of ctest.sh and ctest_exit.c.in. */
#pragma once

#include "examiner/runners/runner.h"

/* Follows the name of a test that passed by calling exit(0). If the code under test starts to do
 * that, the roster misses the test under its old name. */
#define CTEST_EXIT_SUFFIX ", by exit(0)"

MUST_CHECK bool ctest_read_report(Pool *pool, const RunnerEnd *end, RunnerReport *report,
                                  Error *error);
