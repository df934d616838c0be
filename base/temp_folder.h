/* Private folders that last as long as a pool.
 *
 * Each is locked while its owner lives, so that the next one made beside it can sweep away what a
 * killed process left. */
#pragma once

#include "base/error.h"

MUST_CHECK bool temp_folder_make(Pool *pool, const char *parent, const char **path, Error *error);
/* Removes a folder with all in it, however deep and whatever its modes. Follows no link. */
MUST_CHECK bool temp_folder_remove(const char *path);
/* Likewise, where a failure does no harm: a later sweep, or `warrant gc`, tries again. */
void temp_folder_discard(const char *path);

typedef enum { CLAIM_SHARED, CLAIM_ALONE } Claim;

/* Locks a folder until the pool ends. False if it is absent, or another process is in the way. */
MUST_CHECK bool temp_folder_claim(Pool *pool, const char *path, Claim claim);
