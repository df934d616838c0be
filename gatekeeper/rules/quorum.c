/* Enough principals must have approved. The facts are those of the row for approval. */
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
    return pool_printf(
        pool, "the gate %s needs the approval of %" PRIu64 " principals' keys%s, and has %" PRIu64,
        reason->gate->name, shortfall->required,
        shortfall->required > reason->gate->approvals ? ", as an earlier policy demanded" : "",
        shortfall->given);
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
    /* Where there is no approval at all, that is the reason given. */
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
