/* Who has approved the latest baseline, and how many must. */
#pragma once

#include "ledger/entry_data.h"

typedef struct {
    Approval approval;
    size_t principals; /* how many had a key at that time */
    bool is_void;
} PastApproval;

typedef struct {
    Approval latest;       /* void or not */
    VEC(Approval) signers; /* of its baseline since another was approved: each sound key's latest */
    Quorums quorums;       /* that were last met */
    Digests lowerers;      /* the keys that have lowered one */
    /* The latest that gave every gate the signers it needs, and the one of another baseline before.
     */
    Approval settled;
    Approval settled_before;

    Digests void_signers;
    VEC(PastApproval) history;
} Approvals;

void approvals_add(Pool *pool, Approvals *approvals, const Approval *approval, size_t principals);
void approvals_void(Pool *pool, Approvals *approvals, const Digest *key);
/* How many keys a gate demands whose setting is `setting`. A number that was once met is lowered
 * only by that many keys, or one principal could approve a policy that asks for no other. */
uint64_t approvals_needed(const Approvals *approvals, const char *gate, uint64_t setting,
                          size_t principals);
