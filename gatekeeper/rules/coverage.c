/* Rule: a promise that a gate demands must be covered by a binding check.
 *
 * Otherwise the warrant would claim a promise that nothing has tested. With `cover_all_intent`, the
 * gate's own checks must cover every promise that is not pending. In any case, a promise that the
 * request delivers needs a check, of this gate or of one that it comes after. */
#include "gatekeeper/rule.h"

static const char *describe_uncovered(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "no check of the gate %s covers %s", reason->gate->name,
                       text_list(pool, &reason->promises));
}

static const ReasonKind REASON_UNCOVERED = {.code = "uncovered", .describe = describe_uncovered};

static void judge(GateContext *context, const Gate *gate) {
    SCOPED_POOL(local);
    const Baseline *baseline = context->baseline;
    const size_t count = baseline->intent.promises.count;
    const bool is_asked = gate == context->request->gate;

    /* What would be pending if the request delivered nothing. */
    const bool *was_pending = pending_promises(local, baseline, context->facts, &(Strings){0});
    const bool *covering = gate->cover_all_intent ? context->bound_by_gate : context->bound_by_any;

    /* Mark the promises that are demanded, and then clear those that a check covers. */
    bool *lacking = pool_alloc(local, count, sizeof(bool));
    for (size_t i = 0; i < count; i++) {
        const bool is_demanded = gate->cover_all_intent || (is_asked && was_pending[i]);
        lacking[i] = is_demanded && !context->pending[i];
    }
    for (size_t i = 0; i < baseline->checks.count; i++)
        if (covering[i])
            EACH (place, baseline->checks.items[i].promises)
                lacking[*place] = false;

    const Strings promises = marked_promises(context->pool, &baseline->intent, lacking);
    if (promises.count > 0)
        gate_deny(context, (Reason){.kind = &REASON_UNCOVERED, .gate = gate, .promises = promises});
}

const Rule RULE_COVERAGE = {.since = EDITION_1, .judges_prior_gates = true, .judge = judge};
