/* What the runs of `warrant build` have spent on one change. */
#pragma once

#include "ledger/ledger.h"

typedef struct {
    const char *change;
    const char *builder; /* of its latest run; NULL if it has had none */
    uint64_t runs;
    uint64_t milliseconds;
    bool has_report; /* the agent has told of its tokens or cost, in some run */
    uint64_t tokens;
    uint64_t microdollars;
} Spending;

/* Gives the spending of the change `usual` if it has had a run, else that of the change whose run
 * last ended in `snapshot`. Opens the ledger, and closes it again. */
MUST_CHECK bool spending_read(Pool *pool, Ledger *ledger, const char *usual, const Digest *snapshot,
                              Spending *spending, Error *error);
