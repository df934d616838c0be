/* Detects the use of an "unchosen" toolchain: one that is a different program on the user's PATH
 * than in cells, where the policy has chosen neither.
 *
 * Only a run can tell whether a Makefile or a script of the builder's starts such a program. So
 * each gets a small script on the cells' PATH that executes the system's program, and inotify tells
 * us when one of those scripts is opened. */
#pragma once

#include "examiner/prepare/job_io.h"

/* Adds the scripts to the plan of a stage that has not started. */
MUST_CHECK bool unchosen_add(Stage *stage, Error *error);
/* The unchosen programs that any cell of the stage has started so far. */
Strings unchosen_started(const Stage *stage);
/* Call this when a step or a check has ended. If an unchosen program was started, the output gets
 * advice on choosing, and a pass becomes an error that does not count against the snapshot. A
 * failure stays a failure, or a builder could escape one by starting such a program. */
void unchosen_judge(const Stage *stage, JobEnd *end);
