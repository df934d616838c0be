/* The staging root: the launcher's root, holding all that any cell of this run may see and nothing
 * else of the host. Cells are made from a copy of its mounts, in which the kernel has locked every
 * restriction. paths.h names its parts. */
#pragma once

#include "examiner/sandbox/sandbox.h"

/* Whether the normalized path is among those of the system that every cell has. */
bool staging_root_has_system_path(const char *path);
/* Call in a new user and mount namespace. On success the staging root is the root. */
MUST_CHECK bool staging_root_build(const SandboxPlan *plan, bool *uses_overlays, Error *error);
