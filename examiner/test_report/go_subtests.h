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

/* The `path` for a GoTest, or NULL unless the case is named as Go's tests are. Both texts must have
 * been through tally_mend. */
const char *subtests_path(Pool *pool, const char *package, const char *name);
/* How many tests are reported as passed although they have subtests and none of those passed. Sorts
 * `tests`. */
size_t subtests_count_idle_parents(GoTests *tests);
