/* The full check of a ledger: every signature and role, and every stored file that an entry names.
 * Other commands check the chain, and only what they rely on. */
#pragma once

#include "ledger/ledger.h"

/* Opens the ledger. If it fails with `error->damage`, the ledger is not intact. */
MUST_CHECK bool audit_ledger(Ledger *ledger, Error *error);
/* Checks the stored baseline that entry `seq` approves, with its intent and policy. */
MUST_CHECK bool audit_baseline(const Store *store, uint64_t seq, const Digest *baseline,
                               Error *error);
