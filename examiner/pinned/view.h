/* The pinned view of a tree: changed and deleted pinned files are put back, and added ones that a
 * runner would load unasked are left out. */
#pragma once

#include "examiner/pinned/view_types.h"

MUST_CHECK bool pinned_view(Pool *pool, const ViewOptions *options, PinnedView *view, Error *error);
