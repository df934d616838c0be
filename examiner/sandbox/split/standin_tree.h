/* The folder that a split check sees in the place of the workspace, as setup has left it: a
 * stand-in for each executable, and an unreadable blank for each other file. So a check can tell
 * what exists and run it, and one that lists or reads is stopped (file_use_check.h).
 */
#pragma once

#include "examiner/sandbox/cell.h"

/* Call in the staging root, in a process that then ends. */
MUST_CHECK bool standins_make(const Site *site, Error *error);
