/* What the files of the runner `go` share. A case is named "example.com/module/package.TestA/part".
 */
#pragma once

#include "examiner/runners/runner.h"

bool go_is_test_file(const char *path);
/* Whether the go command looks at the file: it is not in testdata, vendor or a hidden folder. */
bool go_is_built(const char *path);
/* The import path of the package in `folder`, by the nearest go.mod; "" if there is none. */
MUST_CHECK bool go_import_path(Pool *pool, const RunnerOptions *options, const char *folder,
                               const char **path, Error *error);
/* The name of a package, without the "_test" of its external tests. */
const char *go_tested_package(Pool *pool, const Buf *text);

MUST_CHECK bool go_place(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error);
/* Reads what `go test -json` prints. */
MUST_CHECK bool go_read(Pool *pool, const RunnerEnd *end, RunnerReport *report, Error *error);
