/* Makes each failure of a run last as soon as it exists, so that no way of ending the run washes it
 * out.
 *
 * failure_log_start; failure_log_follow as each trial ends; failure_log_forget if an entry then has
 * all the results; failure_log_finish, however the run has ended. */
#pragma once

#include "examiner/run/trial_series.h"
#include "ledger/unrecorded_failures.h"

/* Each list has an item for each check. */
typedef struct {
    Pool *pool;
    Ledger *ledger;
    const Baseline *baseline;
    Unrecorded *decided;
    Unrecorded *undecided; /* a failed trial that later ones, or the base, may still make up for */
} FailureLog;

FailureLog failure_log_start(Pool *pool, Ledger *ledger, const Baseline *baseline);
/* `about` is what an entry with this check's failure would say besides. */
MUST_CHECK bool failure_log_follow(FailureLog *failures, const Verification *about,
                                   const Evidence *begun, const Series *series, Error *error);
/* They need no entries of their own. The ledger is still open for writing. */
MUST_CHECK bool failure_log_forget(FailureLog *failures, Error *error);
/* Records all that are left, the failed trials that the run has not made up for included. */
MUST_CHECK bool failure_log_finish(FailureLog *failures, Error *error);
