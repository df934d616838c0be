/* The commits that lead up to a workspace's. */
#pragma once

#include "policy/project.h"

/* Lists the commit that `rev` names (NULL for HEAD) and its ancestors, at most `most` of them, each
 * before its parents. The list is empty if the workspace is in no repository, or if HEAD has no
 * commit yet. The builder writes this history, so it proves nothing. */
MUST_CHECK bool history_list(Pool *pool, const Project *project, const char *workspace,
                             const char *rev, bool is_bare, size_t most, Strings *commits,
                             Error *error);
