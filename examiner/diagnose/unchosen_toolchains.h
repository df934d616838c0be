/* Toolchains of which the user's PATH has another than the cells, while the policy chooses neither.
 *
 * Only a run can tell whether a Makefile or a script of the builder's starts one. So each gets a
 * small script on the cells' PATH that goes on to the system's program, and the kernel tells us
 * when one of those scripts is opened. */
#pragma once

#include "examiner/prepare/job_io.h"

/* Adds the scripts to the plan of a stage that has not started. */
MUST_CHECK bool unchosen_add(Stage *stage, Error *error);
/* Those that any cell of the stage has started so far. */
Strings unchosen_started(const Stage *stage);
/* For a step or a check that has ended. If any was started, its output says how to choose, and a
 * pass becomes an error that does not stand. A failure stays, or a builder could escape one. */
void unchosen_judge(const Stage *stage, JobEnd *end);
