/* Rule: each gate under `after` must grant too.
 *
 * This is how a policy makes a release demand all that a merge does. The earlier gate is judged
 * again now, since an old warrant of it may no longer hold. An override of it is not a grant. */
#include "gatekeeper/rule.h"

static const char *describe_prior_gate(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "the gate %s must grant first, and does not", reason->gate->name);
}

const ReasonKind REASON_PRIOR_GATE = {
    .code = "prior_gate", .disclosure = DISCLOSE_ALL, .describe = describe_prior_gate};

static void judge(GateContext *context, const Gate *gate) {
    EACH (name, gate->after) {
        const Gate *earlier = policy_gate(&context->baseline->policy, *name);
        if (!earlier)
            die("a gate comes after one that does not exist");
        if (!gate_grants(context, earlier))
            gate_deny(context, (Reason){.kind = &REASON_PRIOR_GATE, .gate = earlier});
    }
}

const Rule RULE_PRIOR_GATES = {.since = EDITION_1, .judges_prior_gates = true, .judge = judge};
