/* What happens to the files that a step of setup has written, once its cell has gone. */
#pragma once

#include "examiner/sandbox/job.h"
#include "examiner/sandbox/outcome.h"
#include "examiner/sandbox/plan.h"

/* For a step that has passed: searches its files for its secrets, and then keeps them for the cache
 * if the step has inputs. Changes `outcome` if either fails. `script` is the job's JOB_SCRIPT. */
void step_result_finish(const SandboxPlan *plan, const JobSettings *step, int script,
                        Outcome *outcome);
