/* Each gate under `after` must grant too, now. An override of one is no grant. */
#include "gatekeeper/rule.h"

static void judge(GateContext *context, const Gate *gate) {
    EACH (name, gate->after) {
        const Gate *earlier = policy_gate(&context->baseline->policy, *name);
        if (!earlier)
            die("a gate comes after one that does not exist");
        if (!gate_grants(context, earlier))
            gate_deny(context, (Reason){.code = REASON_PRIOR_GATE, .gate = earlier});
    }
}

const Rule RULE_PRIOR_GATES = {.since = EDITION_1, .judges_prior_gates = true, .judge = judge};
