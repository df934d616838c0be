/* An agent gets a repository of its own, which borrows the real one's objects, in the place of a
 * real one. */
#pragma once

#include "builder/git/plumbing.h"
#include "examiner/prepare/staging_folder.h"

/* A file in that repository, with the ID of each commit that had a name at the start. */
#define PRIVATE_START "warrant-start"

/* Adds that to the plan, and fills in the rest of `git`. Without an `author` it is read-only. */
MUST_CHECK bool private_git_prepare(Stage *stage, AgentGit *git, const char *author, Error *error);
