/* Enough principals must have approved. The facts are those of the row for approval. */
#include "gatekeeper/rule.h"

static void judge(GateContext *context, const Gate *gate) {
    const Facts *facts = context->facts;
    const uint64_t given = facts->approvals.signers.count;
    const uint64_t required =
        approvals_needed(&facts->approvals, gate->name, gate->approvals, facts->principals);
    /* Where there is no approval at all, that is the reason given. */
    if (context->decision->backing && given < required)
        gate_deny(context, (Reason){.code = REASON_TOO_FEW_APPROVALS,
                                    .gate = gate,
                                    .approvals = given,
                                    .required = required});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    (void)decision;
    EACH (key, facts->approvals.lowerers)
        digests_add(pool, keys, key);
}

const Rule RULE_QUORUM = {
    .since = EDITION_1, .judges_prior_gates = true, .judge = judge, .relied_on = relied_on};
