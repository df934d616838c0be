/* Git repositories inside a workspace. Git runs what their settings and hooks name as soon as the
 * principal steps into one, and for a submodule even from above. So those that are there are
 * read-only to an agent, and those that it makes are disarmed afterwards. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

typedef struct {
    const char *path; /* in the workspace */
    dev_t device;
    ino_t inode;
    bool is_link;
} Plant;

typedef VEC(Plant) Plants;

MUST_CHECK bool plants_find(Pool *pool, const char *workspace, Plants *plants, Error *error);
/* Renames what could make git run a program, in each that is not `known`. It lists those. */
MUST_CHECK bool plants_disarm(Pool *pool, const char *workspace, const Plants *known,
                              Strings *disarmed, Error *error);
