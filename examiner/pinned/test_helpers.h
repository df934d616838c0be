/* Chooses the helpers and fixtures with which a principal's own tests run. They are the
 * reference's, since a builder may have weakened the base's. But a test may need what was merged
 * since, so a file stays as the base has it if it is new, or has only been extended.
 *
 * The choice does not depend on any check. Setup sees the result, and could otherwise tell a
 * builder something about a hidden check. */
#pragma once

#include "examiner/pinned/patterns.h"

/* Gives the paths of the test files that must be as the reference has them. A path that the
 * reference lacks is to be left out. */
MUST_CHECK bool helpers_to_put_back(Pool *pool, const PinnedPatterns *patterns,
                                    const Tree *reference, const Tree *base, Strings *paths,
                                    Error *error);
