/* An agent's commits cross into the real repository, where their pack is checked. Only those on the
 * user's own branch can move that; all others, and its stashes, get refs beside it. */
#pragma once

#include "builder/git/fetch.h"

typedef struct {
    const char *head; /* its last commit on the user's branch, or else where it ended; or NULL */
    const char *ref;  /* where that is now; NULL with it */
} Commits;

typedef struct {
    const AgentGit *git;
    const Contract *contract; /* or NULL */
    const char *side_ref;     /* also the start of the other refs' names */
    Strings *notes;
} Landing;

/* If one cannot be kept, the others still are. */
MUST_CHECK bool commits_take(Pool *pool, const Landing *landing, const Fetched *fetched,
                             Commits *commits, Error *error);
