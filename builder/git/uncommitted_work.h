/* The user's uncommitted work, kept in the real repository while an agent runs.
 *
 * An agent can stash or reset that work. Its stashes are in a repository that is thrown away, and
 * nothing is taken from there if Warrant is killed.
 *
 * Call unsaved_keep before the agent starts, and unsaved_settle after it has ended. */
#pragma once

#include "builder/git/plumbing.h"

typedef struct {
    const char *path;
    int64_t changed; /* its ctime, or 0 if the user has deleted it */
} UnsavedFile;

typedef struct {
    const char *ref; /* NULL if all was committed */
    VEC(UnsavedFile) files;
} Unsaved;

/* Commits the work tree as it is to a ref that is named after `side_ref`. The user's files,
 * branches and index stay as they are. */
MUST_CHECK bool unsaved_keep(Pool *pool, const AgentGit *git, const char *side_ref,
                             Unsaved *unsaved, Error *error);
/* Deletes the ref if the agent has left the saved files alone. Otherwise adds a note about it. */
void unsaved_settle(Pool *pool, const AgentGit *git, const Unsaved *unsaved, Strings *notes);
