/* Examples in the documentation of Python and Rust sources. They cannot be put back, since nothing
 * marks the place that they belong in. */
#pragma once

#include "examiner/pinned/view_plan.h"

/* The examples in `file`, which may be NULL or of any language. */
MUST_CHECK bool doctests_in(Pool *pool, const Tree *tree, const TreeFile *file, Strings *examples,
                            Error *error);
/* Adds to the plan's `unpinned` each file in which an example was changed or removed. */
MUST_CHECK bool doctests_find_changed(ViewPlan *plan, Error *error);
