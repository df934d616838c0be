/* Private folders that last as long as a pool.
 *
 * Each is locked while its owner lives, so that the next one made beside it can sweep away what a
 * killed process left. */
#pragma once

#include "base/error.h"

MUST_CHECK bool scratch_make(Pool *pool, const char *parent, const char **path, Error *error);
/* Removes a folder with all in it, however deep and whatever its modes. Follows no link. */
MUST_CHECK bool scratch_remove(const char *path);
