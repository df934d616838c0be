/* What the source of a test file in JavaScript or TypeScript shows. */
#pragma once

#include "examiner/runners/runner.h"

/* Lists the calls of `test` and `it`. Each `reported` matches a title alone, with "*" for the parts
 * that are computed. */
ListedTests javascript_list_tests(Pool *pool, const Buf *text);
/* The relative paths that the file imports: those that start with a dot. */
Strings javascript_list_imports(Pool *pool, const Buf *text);
