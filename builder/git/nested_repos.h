/* Git repositories inside a workspace. Git runs the programs that a repository's settings and hooks
 * name as soon as the principal uses git in it, or for a submodule, even above it. So existing
 * repositories are read-only to an agent, and any that the agent makes are disarmed afterwards.
 *
 * Call nested_repos_find before the agent starts, and nested_repos_disarm after it has ended. */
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
/* Renames each repository that is not `known`, so that git no longer recognises it, and lists it in
 * `disarmed`. If this fails, it has done all that it could, and the notes name the rest. */
MUST_CHECK bool nested_repos_disarm(Pool *pool, const char *workspace, const NestedRepos *known,
                                    Strings *disarmed, Strings *notes, Error *error);
