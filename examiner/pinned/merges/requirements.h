/* Python's requirements, as in "pytest-cov[toml] >= 4; python_version > '3'". */
#pragma once

#include "examiner/pinned/merges/merge.h"

/* The package's name as the registry spells it: lowercase, with dashes. For a file or an address,
 * the last part gives the name. */
const char *requirement_name(Pool *pool, const char *requirement);
/* Whether the line names a runner or a plug-in, or says where packages come from. */
bool requirement_is_setting(const Merge *merge, const char *requirement);
/* Merges two texts with a requirement on each line. */
const char *requirements_merged(const Merge *merge, const char *own, const char *pinned);
