/* What an agent finds in its cell besides the workspace: its brief, the visible checks, this
 * program, and the variables that tell where they are. */
#pragma once

#include "examiner/stage.h"

/* In AGENT_OWN, for the agent to write. */
#define FURNITURE_OUTPUT "output.json"
#define FURNITURE_USAGE "usage.json"

/* `input` may be NULL. */
MUST_CHECK bool furniture_add(Stage *stage, const char *brief, const Buf *input, Error *error);
Strings furniture_variables(Pool *pool, const BuilderPolicy *policy, const Strings *hosts,
                            bool has_input);
