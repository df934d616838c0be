/* Takes an agent's commits into the real repository, where git checks their pack. Only commits on
 * the user's own branch can move that branch. The agent's other branches and its stashes get refs
 * of their own. */
#pragma once

#include "builder/git/fetch.h"

typedef struct {
    const char *head; /* the last commit on the user's branch, else on the agent's; or NULL */
    const char *ref;  /* the ref that now points to `head`, or NULL */
} Commits;

typedef struct {
    const AgentGit *git;
    const ContractFile *contract; /* or NULL */
    const char *side_ref; /* for `head` if the user's branch stays; also the prefix of other refs */
    Strings *notes;
} Landing;

/* Fails if any tip cannot be kept, but only after it has kept the others. */
MUST_CHECK bool commits_take(Pool *pool, const Landing *landing, const Fetched *fetched,
                             Commits *commits, Error *error);
