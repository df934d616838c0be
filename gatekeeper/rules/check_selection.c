/* Rule: a gate binds the checks that it selects, and must bind at least one.
 *
 * The change's classes of risk can select more checks. A check that covers only pending promises is
 * left out, since nobody claims to keep those yet. If that leaves no check, a warrant would rest on
 * nothing, so the gate denies. */
#include "gatekeeper/rule.h"
#include "policy/selector.h"

/* A `deliver` entry ends a promise's time as pending, for every snapshot. */
static bool follow(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_keep(pool, event);
    const char *promise = NULL;
    if (!entry || !delivery_read(entry, &promise))
        return false;
    VEC_PUSH(pool, &facts->delivered, promise);
    return true;
}

static const char *describe_no_checks(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "every check that the gate %s selects is pending, so none binds",
                       reason->gate->name);
}

static const ReasonKind REASON_NO_CHECKS = {
    .code = "no_checks", .disclosure = DISCLOSE_ALL, .describe = describe_no_checks};

static void judge(GateContext *context, const Gate *gate) {
    SCOPED_POOL(local);
    const Checks *checks = &context->baseline->checks;
    Strings selectors = {0};
    bool binds_any = false;
    EACH (selector, gate->selectors)
        VEC_PUSH(local, &selectors, *selector);
    if (gate == context->request->gate)
        EACH (selector, context->decision->demands.selectors)
            VEC_PUSH(local, &selectors, *selector);

    const bool *chosen = selector_apply(local, &selectors, checks, SELECT_AMONG_ALL).chosen;
    for (size_t i = 0; i < checks->count; i++)
        if (chosen[i] && !check_is_pending(&checks->items[i], context->pending)) {
            gate_bind(context, &checks->items[i]);
            binds_any = true;
        }
    if (!binds_any)
        gate_deny(context, (Reason){.kind = &REASON_NO_CHECKS, .gate = gate});
}

const Rule RULE_SELECTION = {.since = EDITION_1,
                             .reads = TYPE(DELIVER),
                             .topic = TOPIC_LEDGER,
                             .follow = follow,
                             .judges_prior_gates = true,
                             .judge = judge};
