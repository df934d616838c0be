/* Builds a cell's root, from the parts of the staging root that the cell may see and one disk in
 * memory for all that it writes. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

/* Call as the cell's first process, with its IDs mapped. On success the staging root is out of
 * reach. */
MUST_CHECK bool rootfs_build(const CellPlan *plan, const Strings *secrets, Error *error);
