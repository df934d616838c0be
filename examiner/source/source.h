/* What a snapshot is taken of: a folder, an archive, or a commit. */
#pragma once

#include "policy/project.h"

typedef struct {
    const char *workspace; /* a real path */
    const char *rev;       /* or NULL */
    bool is_bare;          /* git is to run without a cell */
    const char *into;      /* what that revision, or HEAD, is merged into; or NULL */
    bool may_be_new;       /* if the commit lacks the workspace's folder, it has no files */
} Source;

MUST_CHECK bool source_list(Pool *pool, const Project *project, Source source, const Tree **tree,
                            Error *error);
