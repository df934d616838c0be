/* Protects the files in the workspace from which a real repository takes hooks or settings, since
 * the user's git would later run whatever an agent wrote there. The repository may be the
 * workspace's own, lie inside the workspace, or enclose it. */
#pragma once

#include "builder/git/plumbing.h"
#include "examiner/prepare/staging_folder.h"

/* Makes those files read-only in the stage's plan. Fails if one of them is such that no mount can
 * protect it: a link, or a file that does not exist yet. */
MUST_CHECK bool hooks_freeze(Stage *stage, const char *workspace, const AgentGit *git,
                             Error *error);
/* Makes one path read-only, and keeps it in its place, if it lies in the workspace. */
void hooks_freeze_path(Stage *stage, const char *workspace, const char *path);
