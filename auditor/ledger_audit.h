/* The full check of a ledger: every signature and role, every stored file that an entry names, and
 * every decision, derived again from the entries before it. Other commands check the chain, and
 * only what they rely on. */
#pragma once

#include "auditor/fact_history.h"

/* Sees each entry in order. For a decision it also gets the derivation; else that is NULL. What it
 * has seen counts only if the audit then succeeds. */
typedef struct {
    bool (*see)(void *context, const Entry *entry, const Rederivation *rederived, Error *error);
    void *context;
} AuditWatcher;

typedef struct {
    size_t decisions;
    /* The false decisions that a principal has answered, by revoking the warrant or by declaring
     * the key compromised. They stay in the ledger for good, so they are reported but fail nothing.
     * The same goes for a compromised key's entries that are malformed or have lost files. */
    Strings answered;
} AuditResult;

/* Opens the ledger. If it fails with `error->damage`, the ledger is not intact. */
MUST_CHECK bool audit_ledger(Pool *pool, Ledger *ledger, AuditResult *result, Error *error);
/* Like audit_ledger, but the ledger must be trusted, and only the decisions' baselines are read
 * from the store. */
MUST_CHECK bool audit_decisions(Ledger *ledger, AuditWatcher watcher, Error *error);
/* Like audit_decisions, but passes over the decisions whose baselines are missing, as in a pack. */
MUST_CHECK bool audit_honesty(Ledger *ledger, LedgerMode mode, AuditWatcher watcher, Error *error);
/* Checks the stored baseline that entry `seq` approves, with its intent and policy. */
MUST_CHECK bool audit_baseline(const Store *store, uint64_t seq, const Digest *baseline,
                               Error *error);
