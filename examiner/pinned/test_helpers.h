/* The helpers and fixtures with which a principal's own tests run. They are the reference's, since
 * a builder may have weakened the base's. But a test may need what was merged since, so a file
 * stays as the base has it if it is new, or has only been extended.
 *
 * No check has a say in this: setup sees the result, and could tell a builder of a hidden one. */
#pragma once

#include "examiner/pinned/patterns.h"

/* The paths among the base's tests that must be as the reference has, or lacks, them. */
MUST_CHECK bool helpers_to_put_back(Pool *pool, const PinnedPatterns *patterns,
                                    const Tree *reference, const Tree *base, Strings *paths,
                                    Error *error);
