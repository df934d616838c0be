/* Setup runs the builder's code, which could rewrite a file before a check reads it. So setup fails
 * if it leaves any file of the snapshot otherwise than it ships, unless the policy names that as
 * generated. To put the file back would be no cure: a check would then test an old product, or
 * run a stub that the build was meant to replace.
 *
 * One more layer lies over those of the steps. It restores what no honest build depends on having
 * changed: the workspace's .git, and permissions that setup took away. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

/* For a supervisor. It makes the layer of the step `terms->step`. The command in the job's `script`
 * is the patterns of the generated files. */
MUST_CHECK bool setup_changes_snapshot(const SandboxContext *context, const JobSettings *terms,
                                       int script, Error *error);
