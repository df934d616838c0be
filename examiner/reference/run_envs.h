/* A run environment for each view of one snapshot, opened when the first check needs it. */
#pragma once

#include "examiner/reference/views.h"
#include "examiner/run/run.h"

typedef struct {
    Pool *running; /* of the run environments */
    Pool *pool;    /* of the results */
    const RunOptions *options;
    RunEnv *shipped;
    Store *store;
    Map of_views; /* by their patches */
    uint64_t hidden_began;
} RunEnvs;

typedef struct {
    const Check *check;
    const Expectation *expectation; /* or NULL */
    const Trials *earlier;          /* whose seeds are used again, or NULL */
    bool is_off_record;             /* its result is only a hint */
} RunEnvTask;

typedef VEC(RunEnvTask) RunEnvTasks;

/* For each of these, a NULL view is the snapshot as it ships. */
MUST_CHECK bool run_envs_prepare(RunEnvs *run_envs, const SnapshotView *view, bool *is_set_up,
                                 Error *error);
/* The tasks are in the order of their checks, and so are the run's results. */
MUST_CHECK bool run_envs_run(RunEnvs *run_envs, const SnapshotView *view, const RunEnvTasks *tasks,
                             Run *run, Error *error);
MUST_CHECK bool run_envs_run_one(RunEnvs *run_envs, const SnapshotView *view, RunEnvTask task,
                                 CheckRun *result, Error *error);
/* The digest of a view on which something has run. */
const Digest *run_envs_digest(const RunEnvs *run_envs, const SnapshotView *view);
