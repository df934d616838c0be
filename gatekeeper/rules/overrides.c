/* Gathers overrides. This rule never denies.
 *
 * In an emergency, a principal can let one snapshot through one gate for a limited time. The result
 * is not a warrant: the decision keeps its reasons, and the gates that come after do not count it
 * as a grant. */
#include "gatekeeper/rule.h"

const Override *override_in_force(const Facts *facts, const Decision *decision) {
    const Request *request = &decision->request;

    /* Only a gate's latest override counts, so a principal can end a long one with a short one. */
    const Override *latest = NULL;
    EACH (override, facts->overrides)
        if (same(override->action, request->gate->name))
            latest = override;
    if (!latest)
        return NULL;

    /* If the two clocks differ, it must have begun by the earlier and not ended by the later. */
    const bool has_begun = request->now - request->lag >= latest->stamp.time;
    const bool has_ended = request->now >= latest->until;
    if (!has_begun || has_ended)
        return NULL;

    /* A revocation ends the overrides that were given before it. */
    EACH (reason, decision->reasons)
        if (reason->kind == &REASON_REVOKED && reason->entry > latest->stamp.seq)
            return NULL;
    return latest;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    if (!event_is_about(event, &facts->snapshot))
        return true;
    const Entry *entry = event_keep(pool, event);
    Override override;
    if (!entry || !override_read(entry, &override))
        return false;
    VEC_PUSH(pool, &facts->overrides, override);
    return true;
}

/* A void override is ended rather than removed, so that the one it replaced does not come back. */
static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (override, facts->overrides)
        if (digest_equal(&override->stamp.key, key))
            override->until = 0;
}

const Rule RULE_OVERRIDES = {.since = EDITION_1,
                             .reads = TYPE(OVERRIDE),
                             .topic = TOPIC_SNAPSHOT,
                             .follow = follow,
                             .void_key = void_key};
