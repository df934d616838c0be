/* The examiner: runs checks on a snapshot, signs what it saw, and puts that on the ledger. */
#pragma once

#include "examiner/record/examination.h"

/* Runs the checks and records their results in one ledger entry. A run that is broken off gets no
 * such entry, and nor does a shard's, but their failures are recorded all the same. */
MUST_CHECK bool examine(Pool *pool, const RunOptions *options, RunContext run_context,
                        Ledger *ledger, Examination *examination, Error *error);
