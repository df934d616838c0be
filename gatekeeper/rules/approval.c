/* Rule: a principal must have approved exactly the present intent, checks and policy.
 *
 * Together these are the baseline. Without this rule, whoever can edit those files could weaken a
 * check and pass it. Only the latest approval counts, so nobody can go back to an older, weaker
 * baseline that was once approved. quorum.c counts how many principals have approved. */
#include "gatekeeper/rule.h"

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_keep(pool, event);
    Approval approval;
    if (!entry || !approval_read(pool, entry, &approval))
        return false;
    approvals_add(pool, &facts->approvals, &approval, facts->principals);
    return true;
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    approvals_void(pool, &facts->approvals, key);
}

const ReasonKind REASON_NOT_APPROVED = {
    .code = "not_approved",
    .disclosure = DISCLOSE_ALL,
    .words = "no principal's approval of the intent, checks and policy stands: `warrant approve`"};

const ReasonKind REASON_BASELINE_CHANGED = {
    .code = "baseline_changed",
    .disclosure = DISCLOSE_ALL,
    .words = "the intent, checks or policy have changed since they were approved: `warrant "
             "approve`"};

static void judge(GateContext *context, const Gate *gate) {
    (void)gate;
    switch (approval_state(context->baseline, context->facts)) {
    case APPROVAL_NONE:
        gate_deny(context, (Reason){.kind = &REASON_NOT_APPROVED});
        break;
    case APPROVAL_STALE:
        gate_deny(context, (Reason){.kind = &REASON_BASELINE_CHANGED});
        break;
    case APPROVAL_CURRENT:
        context->decision->backing = &context->facts->approvals;
        break;
    }
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    (void)decision;
    EACH (signer, facts->approvals.signers)
        digests_add(pool, keys, &signer->stamp.key);
}

const Rule RULE_APPROVAL = {.since = EDITION_1,
                            .reads = TYPE(APPROVE),
                            .topic = TOPIC_LEDGER,
                            .follow = follow,
                            .void_key = void_key,
                            .judge = judge,
                            .relied_on = relied_on};
