/* The bridge lets unit tests in the check's cell import a library that runs in the workspace's
 * cell. Its runtimes are the Python and JavaScript files of this folder. They are embedded in
 * warrant, and mounted in both cells. */
#pragma once

#include "examiner/prepare/staging_folder.h"

/* Adds the runtimes to the plan of a stage, if a check has `imports`. */
MUST_CHECK bool bridge_add(Stage *stage, Error *error);
/* The digest of the embedded runtimes. */
Digest bridge_digest(void);
