/* Git repositories inside a workspace. Git runs what their settings and hooks name as soon as the
 * principal steps into one, and for a submodule even from above. So those that are there are
 * read-only to an agent, and those that it makes are disarmed afterwards. */
#pragma once

#include "base/file.h"

typedef struct {
    const char *path; /* in the workspace: a `.git` of any kind, or a bare repository */
    struct stat status;
    bool is_bare;
} NestedRepo;

typedef VEC(NestedRepo) NestedRepos;

/* Parents come first. What lies inside a repository's own folder is left out. */
MUST_CHECK bool nested_repos_find(Pool *pool, const char *workspace, NestedRepos *nested_repos,
                                  Error *error);
/* Renames each that is not `known`, so that git takes it for no repository, and lists those. If it
 * fails, it has done all that it could, and the notes name the rest. */
MUST_CHECK bool nested_repos_disarm(Pool *pool, const char *workspace, const NestedRepos *known,
                                    Strings *disarmed, Strings *notes, Error *error);
