/* Rule: nothing that a compromised key has signed may help a snapshot through a gate.
 *
 * Each rule's `void_key` takes back what such a key has plainly allowed. But almost any entry can
 * help in some way: a delivery gives a gate a check to bind, and an incident can make a bond
 * expire. So a gate that would grant must also grant on the ledger as it would be without that
 * key's entries. */
#include "gatekeeper/fact_gathering.h"
#include "gatekeeper/gate.h"
#include "gatekeeper/rule.h"

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_entry(event);
    KeyRevocation revocation;
    if (!entry || !key_revocation_read(entry->data, &revocation))
        return false;
    if (revocation.is_compromised)
        facts_void(pool, facts, &revocation.id);
    return true;
}

static void judge(GateContext *context, const Gate *gate) {
    const Facts *uncompromised = context->facts->uncompromised;
    (void)gate;
    if (!uncompromised || context->decision->reasons.count > 0)
        return;

    /* This recurses only once, since those facts have no `uncompromised` of their own. */
    const Decision without =
        gate_decide(context->pool, context->baseline, uncompromised, context->request);
    EACH (reason, without.reasons)
        gate_deny(context, *reason);
}

const Rule RULE_COMPROMISED_KEYS = {.since = EDITION_2,
                                    .reads = TYPE(REVOKE_KEY),
                                    .topic = TOPIC_LEDGER,
                                    .follow = follow,
                                    .judge = judge};
