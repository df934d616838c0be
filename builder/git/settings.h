/* The user's git settings that an agent's repository takes over: those that say how files are
 * stored and which are ignored. The others may hold credentials, or name programs. */
#pragma once

#include "builder/git/plumbing.h"
#include "examiner/prepare/staging_folder.h"

/* Appends to the text of a `config` file. */
MUST_CHECK bool settings_add_content(const AgentGit *git, Buf *config, Error *error);
/* Appends the user's global ignore file. */
MUST_CHECK bool settings_add_ignored(const Stage *stage, const AgentGit *git, Buf *patterns,
                                     Error *error);
