/* Of all that an agent has done in its own repository, only the commits up to its HEAD cross into
 * the real one, as a pack that is made in a cell and checked outside. */
#pragma once

#include "builder/git/plumbing.h"
#include "examiner/stage.h"

typedef struct {
    const char *head;  /* the agent's last commit, or NULL if it has made none */
    const char *ref;   /* where that is now */
    Strings forbidden; /* the paths that its commits change against the contract */
} Commits;

/* The branch moves only forward, and only within the contract; else they go to `side_ref`. */
MUST_CHECK bool commits_take(Pool *pool, const AgentGit *git, const Stage *stage,
                             const Sandbox *sandbox, const char *side_ref, Commits *commits,
                             Error *error);
