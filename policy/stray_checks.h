/* Only the checks.yaml at the top of each check folder is read. Checks that are written anywhere
 * else would never run, so a file that holds some is an error. */
#pragma once

#include "policy/project.h"

/* Searches the check folders, the folders beside them, and the top of the control side. */
MUST_CHECK bool stray_checks_refuse_unread(const Project *project, Error *error);
