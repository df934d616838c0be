/* The host's folders that an agent works in. Under root its cell is another user, so they come as
 * mounts with mapped IDs: the agent acts as a folder's owner there, and nowhere else. */
#pragma once

#include "examiner/sandbox/sandbox.h"

/* In warrant itself, which alone has the privilege: sends such mounts to the launcher. */
MUST_CHECK bool live_send(const SandboxPlan *plan, int channel, Error *error);
/* In the launcher: puts the live mounts in the staging root that is being built at `root`. */
MUST_CHECK bool live_add_to_staging_root(const SandboxPlan *plan, int channel, const char *root,
                                         Error *error);
/* In a cell, where the staging root is at `staging root`. */
MUST_CHECK bool live_add_to_cell(const SandboxPlan *plan, const char *staging_root, Error *error);
