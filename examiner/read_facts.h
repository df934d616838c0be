/* Reads a ledger into facts for the gatekeeper, which does no I/O of its own. */
#pragma once

#include "gatekeeper/facts.h"
#include "gatekeeper/latest_warrants.h"
#include "ledger/ledger.h"

/* What a reader wants to know. */
typedef struct {
    const Digest *snapshot; /* or NULL */
    const char *change;     /* without one, nothing is read of any change */
    const Lineage *lineage; /* of the snapshot; it decides the facts' pinning. May be NULL */
    uint64_t before;        /* only entries before this one are read; 0 for all */
    bool wants_questions;
    bool skips_costly_facts;
    bool is_during_run; /* see runs_suppose_end */
} FactScope;

/* These open the ledger, and leave it open. */
MUST_CHECK bool facts_read_scope(Pool *pool, Ledger *ledger, LedgerMode mode, FactScope scope,
                                 Facts *facts, Error *error);
MUST_CHECK bool facts_read(Pool *pool, Ledger *ledger, LedgerMode mode, const Digest *snapshot,
                           Facts *facts, Error *error);

/* These walk a ledger that is open. `snapshot` may be NULL. */
MUST_CHECK bool latest_warrants_read(Pool *pool, const Ledger *ledger, const char *action,
                                     const Digest *snapshot, LatestWarrants *latest, Error *error);
/* Whether a snapshot was warranted, or accepted by a principal, and that still stands. `action` is
 * as in gatekeeper/base_trust.h. */
MUST_CHECK bool base_trust_read(const Ledger *ledger, const Digest *snapshot, const char *action,
                                bool *is_trusted, Error *error);
