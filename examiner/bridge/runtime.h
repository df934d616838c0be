/* The bridge lets unit tests in the check's cell import a library that runs in the workspace's.
 * Its runtimes are the other files of this folder, which warrant carries and both cells get. */
#pragma once

#include "examiner/prepare/staging_folder.h"

/* Adds the runtimes to the plan of a stage, if a check has `imports`. */
MUST_CHECK bool bridge_add(Stage *stage, Error *error);
Digest bridge_digest(void);
