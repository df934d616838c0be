/* Running checks on a snapshot, several at a time. Nothing here touches the ledger's entries. */
#pragma once

#include "examiner/run/trial_series.h"

typedef struct {
    const Check *check;
    bool is_done;
    Evidence evidence;
    const char *words; /* an excerpt of its output, safe to show */
    TestReport cases;
    RosterResult against_base;
    Buf output; /* all of it, only if the order keeps it */
} CheckRun;

typedef struct {
    Snapshot snapshot;
    StepRuns steps;
    VEC(CheckRun) checks;  /* in the baseline's order, whichever ended first */
    uint64_t hidden_began; /* in clock_ticks; 0 if no hidden check has started */
} Run;

/* Stages the snapshot and the outputs in `store`, unless that is NULL. If it fails, `run` still
 * holds the checks that were done. Either way no process and no temporary tree is left when it
 * returns. */
MUST_CHECK bool run_checks(Pool *pool, const RunOptions *options, Store *store, Run *run,
                           Error *error);
/* The same with a run environment that is open, and stays so. */
MUST_CHECK bool run_on_run_env(Pool *pool, const RunOptions *options, RunEnv *run_env, Store *store,
                               Run *run, Error *error);
/* Whether any check that is done has a result that stands against the snapshot. */
bool run_has_failure(const Run *run);
