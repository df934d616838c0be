/* The rows of the table of runners. */
#pragma once

#include "examiner/runners/runner.h"

extern const RunnerRow GO_ROW;
extern const RunnerRow PYTEST_ROW;
extern const RunnerRow UNITTEST_ROW;
extern const RunnerRow NODE_ROW;
extern const RunnerRow VITEST_ROW;
extern const RunnerRow JEST_ROW;
extern const RunnerRow CARGO_ROW;
extern const RunnerRow CTEST_ROW;
extern const RunnerRow MAVEN_ROW;
