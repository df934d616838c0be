/* The staging root: the launcher's root, which holds all that any cell of this run may see and
 * nothing else of the host. paths.h names its parts.
 *
 * Each cell starts with a copy of these mounts. The kernel locks their restrictions in that copy,
 * because it belongs to a less privileged user namespace. */
#pragma once

#include "base/error.h"
#include "examiner/sandbox/plan.h"

/* Whether the normalized path is one of the system's paths that every cell has. */
bool staging_root_has_system_path(const char *path);
/* Call in a new user and mount namespace. On success the staging root is the root. */
MUST_CHECK bool staging_root_build(const SandboxPlan *plan, bool *uses_overlays, Error *error);
