/* The user's branch, or detached HEAD: whether it may follow the agent's, and moving it. */
#pragma once

#include "builder/git/plumbing.h"
#include "policy/project.h"

/* Moves it to the commit `id`, or says why not. `contract` may be NULL. */
MUST_CHECK bool branch_advance(const AgentGit *git, const Contract *contract, const char *id,
                               Error *why);
/* Then the index follows, on the paths that have changed. What else is staged stays so. */
MUST_CHECK bool branch_update_index(const AgentGit *git, const char *id, Error *error);
