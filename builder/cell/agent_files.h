/* What an agent finds in its cell besides the workspace: its brief, the visible checks, this
 * program, and the variables that tell where they are. */
#pragma once

#include "examiner/prepare/staging_folder.h"

/* In AGENT_OWN, for the agent to write. */
#define AGENT_FILES_OUTPUT "output.json"
#define AGENT_FILES_USAGE "usage.json"

/* `input` may be NULL. */
MUST_CHECK bool agent_files_add(Stage *stage, const char *brief, const Buf *input, Error *error);
Strings agent_files_variables(Pool *pool, const BuilderPolicy *policy, const Strings *hosts,
                              bool has_input);
