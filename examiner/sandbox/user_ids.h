/* Who the sandbox's processes are, inside their user namespaces and outside. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Call in warrant. Maps IDs to themselves in the launcher's namespace: an ordinary user's own, or
 * all IDs under root. */
MUST_CHECK bool user_ids_map_launcher(pid_t launcher, Error *error);
/* Call in the launcher. Changes from root to an unprivileged user, and keeps the namespace's
 * capabilities. A user that maps to the host's root owns root's files even without capabilities. */
MUST_CHECK bool user_ids_leave_root(Error *error);
/* Call in a new cell. Maps the outer `user` and `group` to CELL_USER, the only ID in the cell. */
MUST_CHECK bool user_ids_map_cell(uid_t user, gid_t group, Error *error);
/* For root: opens a user namespace that maps `user` and `group` to the unprivileged ones. It serves
 * to make an ID-mapped mount. */
MUST_CHECK bool user_ids_lend(uid_t user, gid_t group, int *users, Error *error);
