/* Rule: an open incident that concerns a gate needs a regression check, which the gate then binds.
 *
 * An incident records a fault that the checks let through. Until a check guards against it, or a
 * principal closes it, the same fault could pass again. */
#include "gatekeeper/rule.h"

const Incident *facts_incident(const Facts *facts, const char *id) {
    EACH (incident, facts->incidents)
        if (same(incident->id, id))
            return incident;
    return NULL;
}

static bool follow_opening(Pool *pool, Facts *facts, const Entry *entry) {
    Incident incident;
    if (!incident_read(pool, entry, &incident))
        return false;
    VEC_PUSH(pool, &facts->incidents, incident);
    return true;
}

static bool follow_closing(Facts *facts, const Entry *entry) {
    Closing closing;
    if (!closing_read(entry, &closing))
        return false;
    EACH (incident, facts->incidents)
        if (same(incident->id, closing.incident))
            incident->closing = closing;
    return true;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_keep(pool, event);
    if (!entry)
        return false;
    if (event->type == ENTRY_INCIDENT)
        return follow_opening(pool, facts, entry);
    return follow_closing(facts, entry);
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (incident, facts->incidents)
        if (digest_equal(&incident->closing.stamp.key, key))
            incident->closing = (Closing){0};
}

/* An open incident concerns every gate with `require_regressions`. One that an outcome has opened,
 * by refuting a warrant, also concerns the gate of that warrant. */
static bool concerns(const Incident *incident, const Gate *gate) {
    if (incident->closing.stamp.seq != 0)
        return false;
    const bool refutes_it = incident->is_refutation && same(incident->against.action, gate->name);
    return gate->require_regressions || refutes_it;
}

static const char *describe_incident_open(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "the incident %s is open: no check has \"regression_for: [%s]\"",
                       reason->incident, reason->incident);
}

static const ReasonKind REASON_INCIDENT_OPEN = {
    .code = "incident_open", .disclosure = DISCLOSE_ALL, .describe = describe_incident_open};

static void judge(GateContext *context, const Gate *gate) {
    EACH (incident, context->facts->incidents) {
        if (!concerns(incident, gate))
            continue;
        bool is_guarded = false;
        EACH (check, context->baseline->checks)
            if (strings_has(&check->regression_for, incident->id)) {
                gate_bind(context, check);
                is_guarded = true;
            }
        if (!is_guarded)
            gate_deny(context, (Reason){.kind = &REASON_INCIDENT_OPEN,
                                        .gate = gate,
                                        .incident = incident->id,
                                        .promises = incident->promises});
    }
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    (void)decision;
    EACH (incident, facts->incidents)
        digests_add(pool, keys, &incident->closing.stamp.key);
}

const Rule RULE_INCIDENTS = {.since = EDITION_1,
                             .reads = TYPE(INCIDENT) | TYPE(CLOSE),
                             .topic = TOPIC_LEDGER,
                             .follow = follow,
                             .void_key = void_key,
                             .judges_prior_gates = true,
                             .judge = judge,
                             .relied_on = relied_on};
