/* A workspace that is a commit. Its trees are parsed here, from objects that are known to be right,
 * so the commit's ID vouches for every byte. */
#pragma once

#include "policy/project.h"

MUST_CHECK bool commit_list(Pool *pool, const Project *project, const char *workspace,
                            const char *rev, bool is_bare, const Tree **tree, Error *error);
