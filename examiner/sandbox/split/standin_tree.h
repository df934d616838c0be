/* The folder that a split check sees instead of the workspace. It has a stand-in for each
 * executable that setup has left, and an unreadable blank for each other file. So a check can tell
 * what exists, and run it. A check that lists or reads there is stopped: see file_use_check.h. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

/* Call in the staging root, in a process that then ends. */
MUST_CHECK bool standin_tree_make(const SandboxContext *context, Error *error);
