/* Saves each failure of a run to disk as soon as it happens, so that killing the run cannot erase
 * the failure.
 *
 * Call failure_log_start, and then failure_log_follow as each trial ends. Call failure_log_forget
 * if a ledger entry has recorded all the results. Call failure_log_finish however the run ended. */
#pragma once

#include "examiner/run/trial_series.h"
#include "ledger/unrecorded_failures.h"

/* Both arrays have one item for each check of the baseline. */
typedef struct {
    Pool *pool;
    Ledger *ledger;
    const Baseline *baseline;
    Unrecorded *decided;
    Unrecorded *undecided; /* a failed trial that later ones, or the base, may still make up for */
} FailureLog;

FailureLog failure_log_start(Pool *pool, Ledger *ledger, const Baseline *baseline);
/* Saves or withdraws the failure of the check that `series` runs. `about` has the other fields of
 * the ledger entry that would record that failure. */
MUST_CHECK bool failure_log_follow(FailureLog *failures, const Verification *about,
                                   const Evidence *begun, const Series *series, Error *error);
/* Drops the saved failures, which the run's own entry now holds. The ledger must still be open for
 * writing. */
MUST_CHECK bool failure_log_forget(FailureLog *failures, Error *error);
/* Puts every failure that is still saved on the ledger, including failed trials that the run has
 * not made up for. */
MUST_CHECK bool failure_log_finish(FailureLog *failures, Error *error);
