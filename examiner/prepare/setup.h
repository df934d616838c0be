/* Runs the policy's setup steps, once for each verify, in cells that hold no check.
 *
 * Call setup_plan before the sandbox starts, and setup_run before the first check. */
#pragma once

#include "examiner/prepare/job_io.h"

#define SETUP_CACHE "setup"

typedef struct {
    const Step *step;
    bool is_cached;
    Result result;
    Cause cause;
    uint64_t milliseconds;
    Digest output;
    const char *words; /* an excerpt of its output, safe to show a principal */

    View inputs;      /* lasts as long as the stage */
    const char *kept; /* the folder in the cache that has, or will have, the step's result */
} StepRun;

/* The steps so far. Only the last can have failed. */
typedef VEC(StepRun) StepRuns;

/* Adds the steps and the tool wrappers to the stage's plan. A step that declares its inputs is
 * looked up in the cache. */
MUST_CHECK bool setup_plan(Pool *pool, Stage *stage, size_t lanes, StepRuns *steps, Error *error);
/* Runs the steps. A step that fails is not an error here: the list is cut off after it. `store` may
 * be NULL. */
MUST_CHECK bool setup_run(Pool *pool, Stage *stage, const Sandbox *sandbox, const Strings *secrets,
                          Store *store, StepRuns *steps, Error *error);
/* Makes the job that runs step number `index`. If `index` is steps->count, makes the final job,
 * which compares the workspace with the snapshot (see setup_changes.h). */
MUST_CHECK bool setup_job(Pool *pool, Stage *stage, const StepRuns *steps, size_t index, Job *job,
                          Error *error);
/* The step that failed, or NULL. */
const StepRun *setup_failure(const StepRuns *steps);
