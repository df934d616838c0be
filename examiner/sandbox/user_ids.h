/* Who the sandbox's processes are, inside their user namespaces and outside. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* In warrant: gives the launcher's namespace the IDs that warrant's own user commands. */
MUST_CHECK bool user_ids_map_launcher(pid_t launcher, Error *error);
/* In the launcher: leaves root for an unprivileged user, keeping the namespace's capabilities. A
 * user that maps to the host's root would own root's files even without any capability. */
MUST_CHECK bool user_ids_leave_root(Error *error);
/* In a new cell: becomes CELL_USER, the only ID there. `user` and `group` are those outside. */
MUST_CHECK bool user_ids_map_cell(uid_t user, gid_t group, Error *error);
/* In a cell: gives up every capability, and any way to gain one. */
MUST_CHECK bool user_ids_drop_privileges(Error *error);
/* For root: a user namespace that maps this user and group to the unprivileged ones. */
MUST_CHECK bool user_ids_lend(uid_t user, gid_t group, int *users, Error *error);
