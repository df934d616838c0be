/* An agent gets a repository of its own, which borrows the real one's objects, in the place of the
 * real one. */
#pragma once

#include "builder/git/plumbing.h"
#include "examiner/stage.h"

/* Adds that to the plan. `prepared` is NULL if the workspace is no work tree, or if git is withheld
 * from the agent altogether. */
MUST_CHECK bool private_git_prepare(Stage *stage, const char *workspace, const char *author,
                                    bool is_withheld, const AgentGit **prepared, Error *error);
