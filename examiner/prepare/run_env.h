/* All that must stand before a check can start: the snapshot unpacked, the sandbox running, setup
 * done and the stand-ins made. */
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
    const Tree *reference; /* that gives bridged checks their test side; or NULL */
    const bool *chosen;    /* for each check */
    const Trials *earlier; /* for each check: trials whose seeds are used again; or NULL */
    size_t lanes;          /* for variants of the workspace */
    size_t at_once;
    bool is_bare;
    /* Only for a replay of that edition's evidence: checks get the workspace as setup left it, with
     * no repository and one time for all files, and nothing watches them. */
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
    const Expectation *const *expectations; /* for each check: of the base, or NULL; or NULL */
    const size_t *confirmations; /* for each check: how often a pass must be repeated; or NULL */
} RunOptions;

typedef struct {
    Stage stage;
    Sandbox *sandbox;
    Strings secrets; /* of the steps */
    Snapshot snapshot;
    StepRuns steps;
    TestSide tests; /* only if a chosen check has imports */
} RunEnv;

/* The processes and files last as long as `running`; the snapshot and the steps' results as long as
 * `pool`. A failed step is no error here. `store` may be NULL. */
MUST_CHECK bool run_env_open(Pool *running, Pool *pool, const RunOptions *options, Store *store,
                             RunEnv *run_env, Error *error);
/* The job that runs a check once. A seed of 0 is replaced by one that nobody can predict.
 * `plan` is as runner_job takes it. The repository's suite crosses the bridge only if it has a
 * `crossing`; tests that a check with imports brings always do. */
MUST_CHECK bool run_env_job(Pool *pool, RunEnv *run_env, const Check *check,
                            const Crossing *crossing, uint64_t *seed, RunnerPlan *plan, Job *job,
                            Error *error);
