/* Who has approved the latest baseline (the intent, checks and policy), and how many must.
 *
 * The policy says how many approvals each gate needs. But the policy is itself what gets approved,
 * so one principal could approve a new policy that asks for nobody else. To prevent that, each gate
 * also has a quorum: the number that was last met. Only that many keys can lower it. */
#pragma once

#include "ledger/entry_data.h"

typedef struct {
    Approval approval;
    size_t principals; /* how many principals had a key at that time */
    bool is_void;      /* its key was later declared compromised */
} PastApproval;

typedef struct {
    Approval latest; /* void or not */
    /* The approvals of the latest baseline since any other baseline was approved: one for each key
     * that is not compromised, oldest first. */
    VEC(Approval) signers;
    Digests void_signers; /* the compromised keys that have approved the latest baseline */
    Quorums quorums;
    Digests lowerers; /* the keys that have helped to lower a quorum */

    /* The latest approval that gave every gate all the signers that it needs. */
    Approval settled;
    /* The latest such approval of an earlier baseline. */
    Approval settled_before;

    VEC(PastApproval) history; /* every approval, to count again after a compromise */
} Approvals;

/* Takes approvals in the ledger's order. `principals` is how many have a key at that entry. */
void approvals_add(Pool *pool, Approvals *approvals, const Approval *approval, size_t principals);
/* Takes back the approvals of a compromised key. */
void approvals_void(Pool *pool, Approvals *approvals, const Digest *key);
/* How many keys a gate needs: the larger of its quorum and `setting`, the policy's number. */
uint64_t approvals_needed(const Approvals *approvals, const char *gate, uint64_t setting,
                          size_t principals);
