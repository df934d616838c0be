/* The reasons to take a sound chain for the right one: what this machine remembers of it, a pin,
 * or the signature of a principal whose key is here.
 *
 * trust_recall; trust_follow after each line; trust_judge. */
#pragma once

#include "ledger/ledger.h"

enum { TRUST_MOST_PATHS = 2 };

typedef struct {
    Memory memories[TRUST_MOST_PATHS];
    bool was_met[TRUST_MOST_PATHS]; /* whether the remembered head is in the chain */
    bool has_pinned_entry;
} Trust;

MUST_CHECK bool trust_recall(Trust *trust, const Ledger *ledger, Error *error);
void trust_follow(Trust *trust, const Ledger *ledger);
MUST_CHECK bool trust_judge(const Trust *trust, Ledger *ledger, LedgerMode mode, Error *error);
