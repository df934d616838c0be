/* Puts the results of shards on the ledger. */
#pragma once

#include "examiner/record/examination.h"

/* Records the runs of other machines, each bundle only once. Fails unless every bundle is of the
 * snapshot of the workspace in `options`. Afterwards `examination` has the checks of all the
 * bundles. */
MUST_CHECK bool collect_bundles(Pool *pool, const RunOptions *options, RunContext run_context,
                                const Bundle *bundles, size_t count, Ledger *ledger,
                                Examination *examination, Error *error);
