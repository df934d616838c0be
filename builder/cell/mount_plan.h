/* A contract's `filesystem`, as far as mounts can say it. The examiner holds a snapshot to the
 * rest. */
#pragma once

#include "policy/contract/contract.h"

/* Makes the folders that may be written and are not there yet. `contract` may be NULL. `hides`
 * tells whether anything is kept from being read. */
MUST_CHECK bool mount_plan_plan(Pool *pool, const Contract *contract, const char *workspace,
                                Strings *mount_plan, bool *hides, Error *error);
/* Whether the patterns match every path under a folder; "." is the workspace. */
bool mount_plan_cover(const Strings *patterns, const char *folder);
