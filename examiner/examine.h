/* The examiner: runs checks on a snapshot, signs what it saw, and puts that on the ledger. */
#pragma once

#include "examiner/run.h"
#include "ledger/facts.h"

typedef struct {
    Run run;
    uint64_t entry;
    Facts facts; /* about the snapshot, this run included */
} Examination;

/* A run that is broken off records nothing, unless a check had failed by then: breaking off must
 * be no way to wash a failure out. */
MUST_CHECK bool examine(Pool *pool, const RunOrder *order, Ledger *ledger, Examination *examination,
                        Error *error);
