/* One variant of the workspace on its way through setup and the checks, one job at a time. It ends
 * at the first job that does not pass.
 *
 * mutant_run_start; then mutant_run_advance whenever the job's channel is readable, until
 * `result` is no longer MUTANT_UNTRIED. */
#pragma once

#include "examiner/run/run.h"
#include "extras/mutation/program/sample.h"

typedef struct {
    const CheckRun *original;       /* as it went on the snapshot itself */
    const Expectation *expectation; /* or NULL */
} MutantCheck;

typedef VEC(MutantCheck) MutantChecks;

typedef struct {
    Pool pool;
    RunEnv *run_env;
    const MutantChecks *checks;
    Variant variant;
    size_t step;
    size_t check;
    Series series;
    JobHandle job_handle;
    MutantResult result;
} MutantRun;

/* A lane that has been used must be released first. It starts with step `step` of setup. */
MUST_CHECK bool mutant_run_start(MutantRun *lane, RunEnv *run_env, const MutantChecks *checks,
                                 Variant variant, size_t step, Error *error);
MUST_CHECK bool mutant_run_advance(MutantRun *lane, Error *error);
/* Cancels its job. A zeroed lane needs none. */
void mutant_run_release(void *lane);
