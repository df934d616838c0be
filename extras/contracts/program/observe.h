/* What the ledger tells of one `warrant build`, to draft a contract from. */
#pragma once

#include "extras/contracts/program/infer.h"
#include "ledger/ledger.h"

/* `start` is the entry that announced any of its runs. The ledger is open. */
MUST_CHECK bool observe_build(Pool *pool, const Ledger *ledger, const Entry *start,
                              Observation *observation, Error *error);
