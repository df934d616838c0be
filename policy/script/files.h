/* Refuses a shell script in a check's folder that the check runs, if it plainly loses a failure.
 *
 * Such a file may be a whole program with its own ways of counting failures, so less is asked of it
 * than of a script in the YAML. */
#pragma once

#include "policy/checks.h"

/* `done` remembers what has been looked at, since many checks may run one file. */
MUST_CHECK bool script_check_files(const Reader *reader, const Folder *folder, const Check *check,
                                   Index *done);
