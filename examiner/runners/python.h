/* What the rows of pytest and unittest share. Both name a case "tests/test_a.py::Class::test_b". */
#pragma once

#include "examiner/runners/runner.h"

bool python_is_test_file(const char *path);
/* Appends the tests that pytest, or else unittest, is sure to find in the text. */
void python_list(Pool *pool, const RunnerFile *file, bool is_pytest, ListedTests *tests);
/* Adds the check's files to the suite's call, and lists their tests. */
void python_place(Pool *pool, RunnerOptions *options, bool is_pytest, RunnerPlan *plan);
/* Adds the tools that both runners need. Gives the beginning of a script, which defines the shell
 * function `start` for running one of those tools. */
const char *python_prepare(Pool *pool, RunnerOptions *options, RunnerPlan *plan);
