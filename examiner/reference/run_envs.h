/* A run environment for each view of one snapshot, opened when the first check needs it. In every
 * function here, a NULL view means the snapshot as it ships. */
#pragma once

#include "examiner/reference/views.h"
#include "examiner/run/run.h"

typedef struct {
    Pool *running; /* owns the run environments */
    Pool *pool;    /* owns the results */
    const RunOptions *options;
    RunEnv *shipped; /* of the snapshot itself */
    Store *store;
    Map of_views; /* RunEnv, by the digest of its view's patch */
    uint64_t hidden_began;
} RunEnvs;

typedef struct {
    const Check *check;
    const Expectation *expectation; /* or NULL */
    const Trials *earlier;          /* trials whose seeds to use again, or NULL */
    bool is_off_record;             /* the run is only a hint: `on_trial` is not called */
} RunEnvTask;

typedef VEC(RunEnvTask) RunEnvTasks;

/* Opens the view's run environment unless it is open, and tells whether its setup has passed. */
MUST_CHECK bool run_envs_prepare(RunEnvs *run_envs, const SnapshotView *view, bool *is_set_up,
                                 Error *error);
/* `tasks` must be in the order of the baseline's checks. The results come in the same order. */
MUST_CHECK bool run_envs_run(RunEnvs *run_envs, const SnapshotView *view, const RunEnvTasks *tasks,
                             Run *run, Error *error);
MUST_CHECK bool run_envs_run_one(RunEnvs *run_envs, const SnapshotView *view, RunEnvTask task,
                                 CheckRun *result, Error *error);
/* The digest of a view on which something has run. */
const Digest *run_envs_digest(const RunEnvs *run_envs, const SnapshotView *view);
