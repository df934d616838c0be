/* A run environment is all that must be ready before a check can start: the snapshot unpacked, the
 * sandbox running, setup done and the stand-ins made.
 *
 * Call run_env_open, and then run_env_job for each trial of a check. */
#pragma once

#include "examiner/prepare/setup.h"
#include "examiner/reference/expectation.h"
#include "examiner/runners/runner.h"
#include "ledger/evidence.h"

/* Called now and then while checks run. `running` is a check's ID or "setup", and NULL at the end.
 */
typedef void RunWatcher(size_t done, size_t total, const char *running);

struct Series;

typedef struct {
    const Project *project;
    const Tree *workspace;
    const Tree *reference; /* the source of bridged checks' test side, or NULL */
    const bool *chosen;    /* for each check */
    const Trials *earlier; /* for each check: trials whose seeds are used again; or NULL */
    size_t lanes;          /* for variants of the workspace */
    size_t at_once;
    bool is_bare;
    /* Set only to replay evidence of the examiner's first edition. Checks then get the workspace as
     * setup left it, with no repository and the same time on all files, and nothing watches them.
     */
    bool is_first_edition;
    bool keeps_outputs;
    RunWatcher *watcher; /* or NULL */
    /* Called, unless it is NULL, once the snapshot is taken and before any of its code has run. */
    bool (*on_snapshot)(void *context, const Digest *snapshot, const Tree *unpacked, Error *error);
    /* Called, unless it is NULL, as each trial ends. `begun` has the check, isolation and limits.
     */
    bool (*on_trial)(void *context, const Evidence *begun, const struct Series *series,
                     Error *error);
    void *context;
    /* For each check: what the base leads us to expect of it, or NULL. The list may be NULL too. */
    const Expectation *const *expectations;
    const size_t *confirmations; /* for each check: how often a pass must be repeated; or NULL */
} RunOptions;

typedef struct {
    Stage stage;
    Sandbox *sandbox;
    Strings secrets; /* of the setup steps */
    Snapshot snapshot;
    StepRuns steps;
    TestSide tests; /* only if a chosen check has imports */
} RunEnv;

/* The processes and files last as long as `running_pool`; the snapshot and the steps' results last
 * as long as `pool`. A failed step of setup is not an error here. `store` may be NULL. */
MUST_CHECK bool run_env_open(Pool *running_pool, Pool *pool, const RunOptions *options,
                             Store *store, RunEnv *run_env, Error *error);
/* Gives the cells of bridged tests the tests and dependencies of `reference`, which may be NULL.
 * run_env_open does this for the reference of its options. */
MUST_CHECK bool run_env_stage_tests(RunEnv *run_env, const Tree *reference, Error *error);
/* Makes the job that runs a check once. A `seed` of 0 is replaced by one that nobody can predict.
 * `plan` is passed to runner_job. The repository's own suite crosses the bridge only if `crossing`
 * is given; the tests of a check with imports always do. */
MUST_CHECK bool run_env_job(Pool *pool, RunEnv *run_env, const Check *check,
                            const Crossing *crossing, uint64_t *seed, RunnerPlan *plan, Job *job,
                            Error *error);
