/* Files of the work tree that the real repository takes hooks or settings from. */
#pragma once

#include "builder/git/plumbing.h"
#include "examiner/stage.h"

/* Makes them read-only in the stage's plan, or fails where no mount could. */
MUST_CHECK bool hooks_freeze(Stage *stage, const AgentGit *git, Error *error);
