/* What the ledger says that bears on one snapshot. Every entry behind a fact has had its signature
 * and its signer's role checked. */
#pragma once

#include "ledger/ledger.h"
#include "ledger/record.h"

/* All that has happened to one exact check on the snapshot, oldest first. */
typedef struct {
    Findings findings;
    Reopening reopening; /* the latest */
} History;

typedef struct {
    Digest snapshot;
    Approval approval; /* the latest */
    Index histories;   /* by check digest */
    VEC(Override) overrides;
    VEC(Incident) incidents;
    Strings delivered;
} Facts;

/* Opens the ledger and gathers the facts. With no snapshot, only those that concern none. */
MUST_CHECK bool facts_read(Pool *pool, Ledger *ledger, LedgerMode mode, const Digest *snapshot,
                           Facts *facts, Error *error);

/* These take records in the ledger's order, and pass over those of other snapshots. */
void facts_add_verification(Pool *pool, Facts *facts, const Verification *verification);
void facts_add_reopening(Pool *pool, Facts *facts, const Reopening *reopening);
void facts_add_override(Pool *pool, Facts *facts, const Override *override);

/* NULL if there is none. */
const History *facts_history(const Facts *facts, const Digest *check);
const Incident *facts_incident(const Facts *facts, const char *id);
