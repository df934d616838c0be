/* What the ledger says that bears on one snapshot. Every entry behind a fact has had its signature
 * and its signer's role checked. */
#pragma once

#include "ledger/approvals.h"
#include "ledger/bonds.h"
#include "ledger/conduct.h"
#include "ledger/ledger.h"
#include "ledger/rigour.h"

/* What has happened to one exact check on the snapshot, oldest first. Of the findings that differ
 * in nothing that a gate asks about, only the latest is kept. */
typedef struct {
    Findings findings;
    Reopening reopening; /* the latest */
} History;

typedef VEC(Incident) Incidents;

typedef struct {
    Approvals approvals;
    size_t principals; /* how many have a key that may sign */
    Incidents incidents;
    Strings delivered;
    Conduct conduct;
    VEC(ControlRun) controls;
    Bonds bonds;

    /* The rest is about this snapshot alone. */
    Digest snapshot;
    Index histories; /* by check digest */

    VEC(Override) overrides;
    VEC(Signoff) signoffs;
    VEC(Revocation) revocations;
    VEC(MutationRun) mutations;
} Facts;

/* Opens the ledger and gathers the facts. With no snapshot, only those that concern none. */
MUST_CHECK bool facts_read(Pool *pool, Ledger *ledger, LedgerMode mode, const Digest *snapshot,
                           Facts *facts, Error *error);
/* The conduct is read only if the focus has a change. */
MUST_CHECK bool facts_focus(Pool *pool, Ledger *ledger, LedgerMode mode, Focus focus, Facts *facts,
                            Error *error);

typedef enum { FACT_NONE, FACT_OF_ALL, FACT_OF_SNAPSHOT } FactKind;
FactKind facts_kind(EntryType type);

/* These take records in the ledger's order, and pass over those of other snapshots. The first is
 * false if the entry's data is malformed. The entry need not outlast the call. */
MUST_CHECK bool facts_add(Pool *pool, Facts *facts, const Entry *entry);
void facts_add_verification(Pool *pool, Facts *facts, const Verification *verification);
void facts_add_reopening(Pool *pool, Facts *facts, const Reopening *reopening);
void facts_add_override(Pool *pool, Facts *facts, const Override *override);
void facts_add_revocation(Pool *pool, Facts *facts, const Revocation *revocation);
/* Takes back all that a compromised key has allowed. What it has forbidden stands. */
void facts_void(Pool *pool, Facts *facts, const Digest *key);

/* NULL if there is none. */
const History *facts_history(const Facts *facts, const Digest *check);
const Incident *facts_incident(const Facts *facts, const char *id);
/* The latest for the action, reinstated or not. */
const Revocation *facts_revocation(const Facts *facts, const char *action);
