/* One recorded decision, with the facts that it was made from and what has happened to it since.
 *
 * Call decision_case_find for the entry, then decision_case_open. */
#pragma once

#include "auditor/derive.h"
#include "examiner/read_facts.h"

/* Chooses entry `seq`. If `seq` is 0, it chooses the latest decision on `action` and `snapshot`,
 * either of which may be NULL for any. */
typedef struct {
    uint64_t seq;
    const char *action;
    const Digest *snapshot;
} EntryChoice;

/* Opens the ledger. A missing entry is an error; a missing decision is a plain no. */
MUST_CHECK bool decision_case_find(Pool *pool, Ledger *ledger, LedgerMode mode, EntryChoice choice,
                                   Entry *entry, Error *error);

typedef struct {
    Entry entry;
    const char *action;
    Digest snapshot;
    Baseline baseline;     /* the checks that bind have their definitions, where those are stored */
    Facts before;          /* from the entries before the decision */
    Facts now;             /* from the whole ledger */
    Decision decision;     /* as derived again */
    const char *falsehood; /* how the entry differs from `decision`, or NULL */
    const char *withdrawal; /* why a warrant no longer counts, or NULL */
} DecisionCase;

/* Leaves the ledger open. A DecisionCase points into itself, so it must not be copied. */
MUST_CHECK bool decision_case_open(Pool *pool, Ledger *ledger, LedgerMode mode, const Entry *entry,
                                   DecisionCase *opened, Error *error);
/* The finding on which the decision rests for a check that binds, or NULL if it had none. */
const Finding *decision_case_finding(const DecisionCase *opened, const Check *check);
/* Fails, as a plain no, unless the entry is a warrant that follows from the ledger. */
MUST_CHECK bool decision_case_require_warrant(const DecisionCase *opened, Error *error);
/* Whether a key that is not compromised has ever approved this baseline, in an open ledger. */
MUST_CHECK bool decision_case_was_approved(const Ledger *ledger, const Digest *baseline,
                                           bool *was_approved, Error *error);
