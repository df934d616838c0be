/* Moving the user's branch, or detached HEAD, to an agent's commits, if that is safe. Call
 * branch_advance, and if it succeeds, branch_update_index. */
#pragma once

#include "builder/git/plumbing.h"
#include "policy/project.h"

/* Moves the branch to the commit `id`, or says why not. `contract` may be NULL. */
MUST_CHECK bool branch_advance(const AgentGit *git, const ContractFile *contract, const char *id,
                               Error *why);
/* Updates the index on the paths that the commits have changed. Anything else that the user has
 * staged stays staged. */
MUST_CHECK bool branch_update_index(const AgentGit *git, const char *id, Error *error);
