/* Files of the workspace that a real repository takes hooks or settings from. That repository may
 * be the workspace's own, lie inside it, or enclose it. */
#pragma once

#include "builder/git/plumbing.h"
#include "examiner/prepare/staging_folder.h"

/* Makes them read-only in the stage's plan, or fails where no mount could. */
MUST_CHECK bool hooks_freeze(Stage *stage, const char *workspace, const AgentGit *git,
                             Error *error);
/* Makes one path read-only, and keeps it in its place, if it lies in the workspace. */
void hooks_freeze_path(Stage *stage, const char *workspace, const char *path);
