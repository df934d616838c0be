/* What the rows of node, vitest and jest share. */
#pragma once

#include "examiner/runners/runner.h"

#define JAVASCRIPT_SOURCES "*.?([cm])[jt]s?(x)"

/* Whether the file is JavaScript or TypeScript, and its name or its folder marks it as a test. */
bool javascript_is_test_file(const char *path);
/* Whether the project has the runner's settings, or its package.json asks for the runner. */
bool javascript_uses(const RunnerOptions *options, const char *runner);
/* A row's `place`. The paths of the test files go into the tool "given". */
MUST_CHECK bool javascript_place(Pool *pool, RunnerOptions *options, RunnerPlan *plan,
                                 Error *error);
/* Plans both calls. `script` defines the functions `suite` and `tripwire`. */
void javascript_call(Pool *pool, RunnerOptions *options, const char *script, RunnerPlan *plan);
/* Adds a tool that has these paths, with a NUL after each. */
void javascript_add_list(Pool *pool, const char *name, const Strings *paths, RunnerPlan *plan);
/* A row's `read`, for a runner that reports too little coverage only in its output. */
MUST_CHECK bool javascript_read(Pool *pool, const RunnerEnd *end, RunnerReport *report,
                                Error *error);
