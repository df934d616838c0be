/* Runs checks on a snapshot, several at a time. Nothing here writes an entry to the ledger. */
#pragma once

#include "examiner/run/trial_series.h"

typedef struct {
    const Check *check;
    bool is_done;
    Evidence evidence;
    const char *words; /* an excerpt of its output, safe to show */
    TestReport cases;
    RosterResult against_base;
    Buf output; /* the whole output, only with RunOptions.keeps_outputs */
} CheckRun;

typedef struct {
    Snapshot snapshot;
    StepRuns steps;
    VEC(CheckRun) checks;  /* in the baseline's order, whichever ended first */
    uint64_t hidden_began; /* in clock_ticks; 0 if no hidden check has started */
} Run;

/* Takes a snapshot and runs the chosen checks on it. The snapshot and the outputs are staged in
 * `store`, unless it is NULL. After a failure, `run` still holds the checks that had finished.
 * Either way, no process and no temporary folder is left on return. */
MUST_CHECK bool run_checks(Pool *pool, const RunOptions *options, Store *store, Run *run,
                           Error *error);
/* Like run_checks, in a run environment that the caller has opened and that stays open. */
MUST_CHECK bool run_checks_in(Pool *pool, const RunOptions *options, RunEnv *run_env, Store *store,
                              Run *run, Error *error);
/* Whether any check that is done has a result that stands against the snapshot. */
bool run_has_failure(const Run *run);
