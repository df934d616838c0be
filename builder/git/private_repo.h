/* Makes the private repository that an agent gets in the place of a real one. It has copies of the
 * real refs and index, and borrows the real objects read-only. */
#pragma once

#include "builder/git/plumbing.h"
#include "examiner/prepare/staging_folder.h"

/* A file in the private repository, with the ID of each commit that had a name at the start. */
#define PRIVATE_START "warrant-start"

/* Makes the repository, adds its mounts to the stage's plan, and fills in the rest of `git`. If
 * `author` is NULL, the repository is read-only. */
MUST_CHECK bool private_git_prepare(Stage *stage, AgentGit *git, const char *author, Error *error);
