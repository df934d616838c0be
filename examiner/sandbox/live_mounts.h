/* The host's folders that an agent works in. Under root, the agent's cell runs as another user, so
 * the folders are mounted with mapped IDs: the agent acts as a folder's owner there, and nowhere
 * else. The three functions are called in this order, each by another process. */
#pragma once

#include "base/error.h"
#include "examiner/sandbox/plan.h"

/* In warrant, which alone has the privilege: under root, sends ID-mapped mounts to the launcher. */
MUST_CHECK bool live_mounts_send(const SandboxPlan *plan, int channel, Error *error);
/* In the launcher: puts the live mounts in the staging root that is being built at `root`. */
MUST_CHECK bool live_mounts_add_to_staging_root(const SandboxPlan *plan, int channel,
                                                const char *root, Error *error);
/* In a cell, while the staging root is at the path `staging_root`. */
MUST_CHECK bool live_mounts_add_to_cell(const SandboxPlan *plan, const char *staging_root,
                                        Error *error);
