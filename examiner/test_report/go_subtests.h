/* Go names a subtest PARENT/NAME, and reports the parent as passed even if all of them were
 * skipped. Its JUnit reports list both as cases, in any order. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

typedef struct {
    const char *path; /* its package and its name, written so that subtests sort right after it */
    bool has_passed;
} GoTest;

typedef VEC(GoTest) GoTests;

/* NULL unless the case is named as Go's are. Both texts must have come from mended bytes. */
const char *subtests_path(Pool *pool, const char *package, const char *name);
/* How many passed with subtests of which none did. Sorts `tests`. */
size_t subtests_count_idle_parents(GoTests *tests);
