/* Python's requirements, as in "pytest-cov[toml] >= 4; python_version > '3'". */
#pragma once

#include "examiner/pinned/merges/merge.h"

/* In the registry's own spelling: lowercase, with dashes. A file or an address gives its last part.
 */
const char *requirement_name(Pool *pool, const char *requirement);
/* Whether it names a runner or a plug-in, or says where packages come from. */
bool requirement_is_setting(const Merge *merge, const char *requirement);
/* Merges two texts with a requirement on each line. */
const char *requirements_merged(const Merge *merge, const char *own, const char *pinned);
