/* Decides whether a sound chain is the right one. There are three reasons to think so: it holds the
 * head that this machine remembers, it matches the pin in WARRANT_TRUST, or a principal whose key
 * is on this machine has signed in it.
 *
 * Call trust_recall before the walk, trust_follow after each line, and trust_judge at the end. */
#pragma once

#include "ledger/ledger_state.h"

typedef struct {
    ChainHead chain;
    const char *elsewhere; /* the other folder in which that head was written, or NULL */
    bool was_met;          /* whether that head is in the chain */
} KnownHead;

typedef struct {
    VEC(KnownHead) heads; /* those of the ledger's own paths first */
    uint64_t longest;     /* the most entries that any of them has */
    bool allows_older_copy;
    bool has_pinned_entry;
} Trust;

MUST_CHECK bool trust_recall(Pool *pool, Trust *trust, const Ledger *ledger, Error *error);
void trust_follow(Trust *trust, const Ledger *ledger);
MUST_CHECK bool trust_judge(const Trust *trust, Ledger *ledger, LedgerMode mode, Error *error);
