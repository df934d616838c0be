/* Finds a workspace's git data. The builder writes the files that say where that is, and must not
 * be able to point them at someone else's repository. */
#pragma once

#include "policy/project.h"

typedef struct {
    const char *own;    /* holds HEAD; the same as `common`, or inside it */
    const char *common; /* holds the objects and refs */
    const char *top;    /* of the work tree; or the bare repository */
} Repository;

/* Finds the repository whose top folder is `workspace`. */
MUST_CHECK bool repository_find(Pool *pool, const Project *project, const char *workspace,
                                Repository *repository, Error *error);
/* Like repository_find, but falls back on the nearest repository above `workspace`. Inside a bare
 * repository, `workspace` names a folder of its commits and does not exist on disk. */
MUST_CHECK bool repository_find_around(Pool *pool, const Project *project, const char *workspace,
                                       Repository *repository, Error *error);
/* The nearest folder from the real path upward that looks like a repository's top, or NULL. */
const char *repository_nearest_top(Pool *pool, const char *path);
