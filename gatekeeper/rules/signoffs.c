/* Rule: if one of the change's classes of risk demands it, a principal must have signed off this
 * very snapshot for this gate.
 *
 * A policy uses this for paths where passing checks is not enough, and a person must look.
 * risk_demands.c finds the sign-off that counts. */
#include "gatekeeper/rule.h"

static bool follow(Pool *pool, Facts *facts, Event *event) {
    if (!event_is_about(event, &facts->snapshot))
        return true;
    const Entry *entry = event_keep(pool, event);
    Signoff signoff;
    if (!entry || !signoff_read(entry, &signoff))
        return false;
    VEC_PUSH(pool, &facts->signoffs, signoff);
    return true;
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (signoff, facts->signoffs)
        signoff->is_void |= digest_equal(&signoff->stamp.key, key);
}

static const char *describe_no_signoff(Pool *pool, const Reason *reason) {
    const Strings *classes = reason->detail;
    return pool_printf(pool,
                       "the risk of this change (%s) demands that a principal runs `warrant "
                       "signoff %s` for this snapshot",
                       text_list(pool, classes), reason->gate->name);
}

const ReasonKind REASON_NO_SIGNOFF = {
    .code = "no_signoff", .disclosure = DISCLOSE_ALL, .describe = describe_no_signoff};

static void judge(GateContext *context, const Gate *gate) {
    const RiskDemands *demands = &context->decision->demands;
    if (context->request->is_review || !demands->demands_signoff)
        return;
    context->decision->signoff = demands->signoff;
    if (demands->signoff)
        return;
    /* A decision is passed by value, so a reason cannot point into it. */
    Strings *classes = POOL_NEW(context->pool, Strings);
    *classes = demands->classes;
    gate_deny(context, (Reason){.kind = &REASON_NO_SIGNOFF, .gate = gate, .detail = classes});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    (void)facts;
    if (decision->signoff)
        digests_add(pool, keys, &decision->signoff->stamp.key);
}

const Rule RULE_SIGNOFFS = {.since = EDITION_1,
                            .reads = TYPE(SIGNOFF),
                            .topic = TOPIC_SNAPSHOT,
                            .follow = follow,
                            .void_key = void_key,
                            .judge = judge,
                            .relied_on = relied_on};
