/* Gets the names of the tests that a hand-written command runs, such as `make test`, with no change
 * to what it prints or returns.
 *
 * The cell of such a check has a listener for each known runner. Python's are loaded by its
 * standard library, and the others by a script of the program's name that is first on PATH. They
 * add to a log: see log.h. Runners of compiled tests get their tripwires from tripwire.sh. */
#pragma once

#include "examiner/prepare/staging_folder.h"

/* Whether the check's cell gets the listeners. */
bool listeners_are_used(const Stage *stage, const Check *check);
/* Adds the listeners' files to the stage's mounts. Call it after the stage has all its other mounts
 * and its PATH. */
MUST_CHECK bool listeners_add(Stage *stage, Error *error);
/* Turns the listeners on for a job. Call it after the job has all its other variables. */
void listeners_add_to_job(Pool *pool, Job *job);
