#include "gatekeeper/rule.h"

const Override *override_in_force(const Facts *facts, const Decision *decision) {
    const Request *request = &decision->request;
    const Override *latest = NULL;
    /* Only the latest of a gate counts, so a shorter one ends a longer. */
    EACH (override, facts->overrides)
        if (same(override->action, request->gate->name))
            latest = override;
    const int64_t by_clock = request->now - request->lag;
    if (!latest || by_clock < latest->stamp.time || request->now >= latest->until)
        return NULL;
    /* So does a revocation. */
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

/* It stays, ended, so that an earlier one that it has replaced does not come back. */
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
