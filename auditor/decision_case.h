/* One recorded decision, with all that it was made from and what has become of it. */
#pragma once

#include "auditor/derive.h"
#include "examiner/read_facts.h"

/* Entry `seq`; or if that is 0, the latest decision that has whichever of the others are given. */
typedef struct {
    uint64_t seq;
    const char *action;
    const Digest *snapshot;
} EntryChoice;

/* Opens the ledger. An entry that is not there is an error; a decision that is not, a plain no. */
MUST_CHECK bool decision_case_find(Pool *pool, Ledger *ledger, LedgerMode mode, EntryChoice choice,
                                   Entry *entry, Error *error);

typedef struct {
    Entry entry;
    const char *action;
    Digest snapshot;
    Baseline baseline; /* the checks that bind have their definitions, where those are stored */
    Facts before;
    Facts now;
    Decision decision;      /* as derived again */
    const char *falsehood;  /* how the entry differs from that, or NULL */
    const char *withdrawal; /* why a warrant no longer counts, or NULL */
} DecisionCase;

/* Leaves the ledger open. A Case points into itself, and must not be copied. */
MUST_CHECK bool decision_case_open(Pool *pool, Ledger *ledger, LedgerMode mode, const Entry *entry,
                                   DecisionCase *opened, Error *error);
/* The finding on which the decision rests for a check that binds, or NULL if it had none. */
const Finding *decision_case_finding(const DecisionCase *opened, const Check *check);
/* Fails, as a plain no, unless the entry is a warrant that follows from the ledger. */
MUST_CHECK bool decision_case_require_warrant(const DecisionCase *opened, Error *error);
/* Whether a key that is not compromised has ever approved this baseline, in an open ledger. */
MUST_CHECK bool decision_case_was_approved(const Ledger *ledger, const Digest *baseline,
                                           bool *was_approved, Error *error);
