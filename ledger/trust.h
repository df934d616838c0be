/* The reasons to take a sound chain for the right one: what this machine remembers of it, a pin,
 * or the signature of a principal whose key is here.
 *
 * trust_recall; trust_follow after each line; trust_judge. */
#pragma once

#include "ledger/ledger.h"

typedef struct {
    ChainHead memory;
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
