/* What the source of a test file in JavaScript or TypeScript shows. */
#pragma once

#include "examiner/runners/runner.h"

/* Its calls of `test` and `it`. Each pattern is for a title alone, with "*" for what is computed.
 */
ListedTests javascript_list_tests(Pool *pool, const Buf *text);
/* The paths that it imports which start with a dot. */
Strings javascript_list_imports(Pool *pool, const Buf *text);
