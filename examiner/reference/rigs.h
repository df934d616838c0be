/* A rig for each view of one snapshot, opened when the first check needs it. */
#pragma once

#include "examiner/reference/views.h"
#include "examiner/run.h"

typedef struct {
    Pool *running; /* of the rigs */
    Pool *pool;    /* of the results */
    const RunOrder *order;
    Rig *shipped;
    Store *store;
    Index of_views; /* by their patches */
    uint64_t hidden_began;
} Rigs;

typedef struct {
    const Check *check;
    const Expectation *expectation; /* or NULL */
    const Trials *earlier;          /* whose seeds are used again, or NULL */
    bool is_off_record;             /* its result is only a hint */
} RigTask;

typedef VEC(RigTask) RigTasks;

/* For each of these, a NULL view is the snapshot as it ships. */
MUST_CHECK bool rigs_prepare(Rigs *rigs, const SnapshotView *view, bool *is_set_up, Error *error);
/* The tasks are in the order of their checks, and so are the run's results. */
MUST_CHECK bool rigs_run(Rigs *rigs, const SnapshotView *view, const RigTasks *tasks, Run *run,
                         Error *error);
MUST_CHECK bool rigs_run_one(Rigs *rigs, const SnapshotView *view, RigTask task, CheckRun *result,
                             Error *error);
/* The digest of a view on which something has run. */
const Digest *rigs_digest(const Rigs *rigs, const SnapshotView *view);
