/* Private folders that last as long as a pool.
 *
 * The process that makes such a folder keeps it locked. temp_folder_make removes any unlocked ones
 * in the same parent, since a killed process must have left them. */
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
