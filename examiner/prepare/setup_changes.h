/* Checks that setup has left the snapshot's files as they ship.
 *
 * Setup runs the builder's code, which could rewrite a file before a check reads it. So setup fails
 * if it changes any file of the snapshot that the policy does not name as generated. Putting the
 * file back would not help: a check would then test an old build product, or run a stub that the
 * build was meant to replace.
 *
 * Two things are put back, in one more layer over those of the steps, since no honest build depends
 * on changing them: the workspace's .git, and permissions that setup took away. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

/* Runs in a supervisor, and makes the layer of step number `settings->step`. The job in `script`
 * carries the patterns of the generated files in the place of a command. */
MUST_CHECK bool setup_changes_snapshot(const SandboxContext *context, const JobSettings *settings,
                                       int script, Error *error);
