/* Where a workspace's git data lies. The builder writes the files that say so, and must not be able
 * to point them at someone else's repository. */
#pragma once

#include "policy/project.h"

typedef struct {
    const char *own;    /* holds HEAD; the same as `common`, or inside it */
    const char *common; /* holds the objects and refs */
} Repository;

MUST_CHECK bool repository_find(Pool *pool, const Project *project, const char *workspace,
                                Repository *repository, Error *error);
