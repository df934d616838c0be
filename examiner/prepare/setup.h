/* The steps of setup: run once for each verify, in cells with no check in them.
 *
 * setup_plan before the sandbox starts; setup_run before the first check. */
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

    View inputs;      /* it lasts as long as the stage */
    const char *kept; /* where the cache has, or is to have, what it makes */
} StepRun;

/* The steps so far. Only the last can have failed. */
typedef VEC(StepRun) StepRuns;

/* Looks each step with inputs up in the cache, and adds the steps and the wrappers to the stage's
 * plan. */
MUST_CHECK bool setup_plan(Pool *pool, Stage *stage, size_t lanes, StepRuns *steps, Error *error);
/* A step that fails is no error here: it ends the list. `store` may be NULL. */
MUST_CHECK bool setup_run(Pool *pool, Stage *stage, const Sandbox *sandbox, const Strings *secrets,
                          Store *store, StepRuns *steps, Error *error);
/* The job that runs the step at `place`; or, after the last, that compares their work with the
 * snapshot.
 */
MUST_CHECK bool setup_job(Pool *pool, Stage *stage, const StepRuns *steps, size_t place, Job *job,
                          Error *error);
/* The step that failed, or NULL. */
const StepRun *setup_failure(const StepRuns *steps);
