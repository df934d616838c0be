/* Rule: as many principals must have approved the baseline as the gate needs.
 *
 * With `approvals: 2`, no single principal, and no single stolen key, can weaken the checks.
 * approval.c gathers the facts, and approvals.h explains why the number can be above the
 * policy's. */
#include "gatekeeper/rule.h"

#include <inttypes.h>

typedef struct {
    uint64_t given;
    uint64_t required;
} Shortfall;

static void record_shortfall(json_t *value, const Reason *reason) {
    const Shortfall *shortfall = reason->detail;
    json_put(value, "approvals", json_count(shortfall->given));
    json_put(value, "required", json_count(shortfall->required));
}

static const char *describe_too_few_approvals(Pool *pool, const Reason *reason) {
    const Shortfall *shortfall = reason->detail;
    const bool is_inherited = shortfall->required > reason->gate->approvals;
    return pool_printf(
        pool, "the gate %s needs the approval of %" PRIu64 " principals' keys%s, and has %" PRIu64,
        reason->gate->name, shortfall->required,
        is_inherited ? ", as an earlier policy demanded" : "", shortfall->given);
}

const ReasonKind REASON_TOO_FEW_APPROVALS = {.code = "too_few_approvals",
                                             .disclosure = DISCLOSE_ALL,
                                             .describe = describe_too_few_approvals,
                                             .record = record_shortfall};

static void judge(GateContext *context, const Gate *gate) {
    const Facts *facts = context->facts;
    const uint64_t given = facts->approvals.signers.count;
    const uint64_t required =
        approvals_needed(&facts->approvals, gate->name, gate->approvals, facts->principals);
    /* If this baseline has no approval at all, approval.c has already given that as the reason. */
    if (!context->decision->backing || given >= required)
        return;
    Shortfall *shortfall = POOL_NEW(context->pool, Shortfall);
    *shortfall = (Shortfall){.given = given, .required = required};
    gate_deny(context,
              (Reason){.kind = &REASON_TOO_FEW_APPROVALS, .gate = gate, .detail = shortfall});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    (void)decision;
    EACH (key, facts->approvals.lowerers)
        digests_add(pool, keys, key);
}

const Rule RULE_QUORUM = {
    .since = EDITION_1, .judges_prior_gates = true, .judge = judge, .relied_on = relied_on};
