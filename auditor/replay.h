/* Running stored checks on a stored snapshot again, and comparing the results with the recorded
 * ones. A replay records nothing.
 *
 * Call one of the replay_plan functions, then replay_read_ledger, then replay_run. */
#pragma once

#include "auditor/decision_case.h"
#include "examiner/run/run.h"

typedef struct {
    const Check *check;
    const Finding *recorded;
    const CheckRun *run; /* NULL if it was skipped */
    const char *skipped; /* why it was skipped, or NULL */
} Replayed;

typedef struct {
    Digest snapshot;
    Baseline baseline;
    VEC(Replayed) checks;
    uint64_t upgraded; /* the first decision of edition 2 or later, or 0 */
    Pins pins;
    size_t ran;
    size_t differing;
} Replay;

typedef struct {
    const Project *project; /* for its cache, and for what no cell may show */
    const Ledger *ledger;   /* it may be closed */
    const char *tar;        /* the snapshot, or NULL if the store has it */
    /* Whether the stored policy may ask for this machine's folders, variables and network. */
    bool allows_host;
    bool is_bare;
    size_t at_once;
    RunWatcher *watcher;
} ReplayOptions;

/* These say what is to be replayed. */
void replay_plan_case(Pool *pool, const DecisionCase *opened, Replay *replay);
MUST_CHECK bool replay_plan_verification(Pool *pool, const Store *store, const Entry *entry,
                                         Replay *replay, Error *error);
/* The ledger must be open. */
MUST_CHECK bool replay_read_ledger(Pool *pool, const Ledger *ledger, Replay *replay, Error *error);
/* Fails if no check can be run. */
MUST_CHECK bool replay_run(Pool *pool, const ReplayOptions *options, Replay *replay, Error *error);
bool replay_differs(const Replayed *replayed);
