/* The commits that lead up to a workspace's. */
#pragma once

#include "policy/project.h"

/* The IDs of the commit that `rev` names (NULL for HEAD) and of its ancestors, at most `most`, each
 * before its parents. There are none for a workspace that is in no repository, or whose HEAD is no
 * commit yet. The builder writes this history, so it proves nothing. */
MUST_CHECK bool history_list(Pool *pool, const Project *project, const char *workspace,
                             const char *rev, bool is_bare, size_t most, Strings *commits,
                             Error *error);
