/* The trials of one check on one workspace, which together give one result.
 *
 * A round is as many trials as it takes to decide the check once. A pass may have to be confirmed
 * by further rounds.
 *
 * Call series_start; then series_job and series_take for each trial, until series_is_decided. */
#pragma once

#include "examiner/prepare/run_env.h"
#include "examiner/test_report/test_report.h"

/* How far the rounds of a check have come. */
typedef struct {
    size_t passed;   /* whole rounds that have passed */
    size_t passes;   /* passed trials in the current round */
    size_t failures; /* failed trials in the current round */
} Rounds;

typedef struct Series {
    Pool *pool; /* of the trials and the cases */
    const Check *check;
    const Trials *earlier; /* whose seeds are used again, or NULL */
    uint64_t seed;         /* of the trial under way */
    size_t confirmations;  /* rounds that must pass after the first; the caller may set it */
    RunnerPlan plan;       /* of the trial under way, if the check has a runner */
    uint64_t view;         /* of the trial under way */
    const Expectation *expectation; /* or NULL; the caller may set it */
    RosterResult against_base;      /* how the last trial compares with `expectation` */
    Trials trials;
    Rounds rounds;
    Outcome outcome;  /* the last trial's, which decides, but with the time of all */
    TestReport cases; /* the last trial's */
    Buf output;       /* of as many of the last trials as its limit holds */
} Series;

Rounds rounds_of(const Check *check, const Trials *trials);

/* With `earlier`, the series uses the same seeds and takes as many rounds as those trials did. */
Series series_start(Pool *pool, Pool *output_pool, const Check *check, const Trials *earlier);
MUST_CHECK bool series_job(Pool *pool, RunEnv *run_env, Series *series, Job *job, Error *error);
/* Judges the trial whose job has ended, and adds it to the series. */
MUST_CHECK bool series_take(Series *series, const RunEnv *run_env, const JobHandle *job_handle,
                            Error *error);
bool series_is_decided(const Series *series);
/* Fills in the members of `evidence` that describe the trials so far, except for the output. */
void series_describe(const Series *series, Evidence *evidence);
