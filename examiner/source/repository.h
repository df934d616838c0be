/* Where a workspace's git data lies. The builder writes the files that say so, and must not be able
 * to point them at someone else's repository. */
#pragma once

#include "policy/project.h"

typedef struct {
    const char *own;    /* holds HEAD; the same as `common`, or inside it */
    const char *common; /* holds the objects and refs */
    const char *top;    /* of the work tree; or the bare repository */
} Repository;

/* The repository whose top the workspace is. */
MUST_CHECK bool repository_find(Pool *pool, const Project *project, const char *workspace,
                                Repository *repository, Error *error);
/* The same, or else the nearest one above it. Below a bare repository the workspace is no folder on
 * the disk, but names one in its commits. */
MUST_CHECK bool repository_find_around(Pool *pool, const Project *project, const char *workspace,
                                       Repository *repository, Error *error);
/* The nearest folder from the real path upward that looks like a repository's top, or NULL. */
const char *repository_nearest_top(Pool *pool, const char *path);
