/* Refuses a shell script in a check's folder that the check runs, if it plainly loses a failure.
 *
 * Such a file may be a whole program with its own ways of counting failures, so less is asked of it
 * than of a script in the YAML. */
#pragma once

#include "policy/checks.h"

/* The path in the check's folder that a script's word names, or NULL. `in_folder` tells whether the
 * script is there. */
const char *script_own_path(Pool *pool, const char *word, bool in_folder);
/* Whether a file is one that is read as a script: not a link, nor huge. */
bool script_can_read(const TreeFile *file);
/* `done` remembers what has been looked at, since many checks may run one file. */
MUST_CHECK bool script_check_files(const Reader *reader, const Folder *folder, const Check *check,
                                   Map *done);
