/* Rule: a snapshot whose warrant was revoked earns no new one for that gate until a principal
 * reinstates it.
 *
 * Its checks have still passed, so without this rule, asking the gate again would undo the
 * revocation. */
#include "gatekeeper/rule.h"

#include <inttypes.h>

const Revocation *facts_revocation(const Facts *facts, const char *action) {
    const Revocation *latest = NULL;
    EACH (revocation, facts->revocations)
        if (same(revocation->action, action))
            latest = revocation;
    return latest;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    if (!event_is_about(event, &facts->snapshot))
        return true;
    const Entry *entry = event_keep(pool, event);
    Revocation named;
    if (!entry || !revocation_read(entry, &named))
        return false;
    if (event->type == ENTRY_REVOKE) {
        VEC_PUSH(pool, &facts->revocations, named);
        return true;
    }

    /* The entry is a reinstatement, which has the same form as a revocation. */
    EACH (revocation, facts->revocations)
        if (same(revocation->action, named.action))
            revocation->reinstated = named.stamp;
    return true;
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (revocation, facts->revocations)
        if (digest_equal(&revocation->reinstated.key, key))
            revocation->reinstated = (Stamp){0};
}

static const char *describe_revoked(Pool *pool, const Reason *reason) {
    return pool_printf(pool,
                       "entry %" PRIu64 " has revoked this snapshot's warrant for %s, until a "
                       "principal runs `warrant reopen %s`",
                       reason->entry, reason->gate->name, reason->gate->name);
}

const ReasonKind REASON_REVOKED = {
    .code = "revoked", .disclosure = DISCLOSE_ALL, .describe = describe_revoked};

static void judge(GateContext *context, const Gate *gate) {
    const Revocation *revocation = facts_revocation(context->facts, gate->name);
    if (revocation && revocation->reinstated.seq == 0)
        gate_deny(context,
                  (Reason){.kind = &REASON_REVOKED, .gate = gate, .entry = revocation->stamp.seq});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    (void)decision;
    EACH (revocation, facts->revocations)
        digests_add(pool, keys, &revocation->reinstated.key);
}

const Rule RULE_REVOCATIONS = {.since = EDITION_1,
                               .reads = TYPE(REVOKE) | TYPE(REINSTATE),
                               .topic = TOPIC_SNAPSHOT,
                               .follow = follow,
                               .void_key = void_key,
                               .judges_prior_gates = true,
                               .judge = judge,
                               .relied_on = relied_on};
