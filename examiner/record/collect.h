/* Puts the results of shards on the ledger. */
#pragma once

#include "examiner/examine.h"

/* Records what other machines have run, each bundle once. It fails unless they are all of the
 * order's workspace. The examination then has the checks of them all. */
MUST_CHECK bool collect_bundles(Pool *pool, const RunOptions *options, RunContext run_context,
                                const Bundle *bundles, size_t count, Ledger *ledger,
                                Examination *examination, Error *error);
