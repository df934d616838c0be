/* Who has approved the latest baseline, and how many must. */
#pragma once

#include "ledger/record.h"

typedef struct {
    Approval latest;       /* void or not */
    VEC(Approval) signers; /* of its baseline since another was approved: each sound key's latest */
    Approval previous;     /* the latest of another baseline */
    Quorums quorums;       /* that were last met */
} Approvals;

/* `principals` is how many have a key at that time. */
void approvals_add(Pool *pool, Approvals *approvals, const Approval *approval, size_t principals);
void approvals_void(Approvals *approvals, const Digest *key);
/* How many keys a gate demands whose setting is `setting`. A number that was once met is lowered
 * only by that many keys, or one principal could approve a policy that asks for no other. */
uint64_t approvals_needed(const Approvals *approvals, const char *gate, uint64_t setting,
                          size_t principals);
