/* Follows delivered promises from a warrant to the snapshots that build on it. This rule never
 * denies.
 *
 * Once a warrant has delivered a pending promise, later work must keep that promise. But it binds
 * only the snapshots that build on the warranted one, so a branch that earns a warrant and is never
 * merged holds up nobody else. */
#include "gatekeeper/rule.h"

json_t *landing_json(const PromiseLanding *landing) {
    json_t *object = json_build("{so}", "promises", json_strings(&landing->promises));
    if (landing->target) {
        json_put(object, "target", json_string(landing->target));
        json_put(object, "in_target", json_strings(&landing->in_target));
    }
    return checkout_put(object, &landing->checkout);
}

bool landing_read(Pool *pool, const json_t *object, PromiseLanding *landing) {
    *landing = (PromiseLanding){.target = json_string_value(json_object_get(object, "target"))};
    if (landing->target && !json_get_strings(pool, object, "in_target", &landing->in_target))
        return false;
    if (!checkout_read(object, &landing->checkout))
        return false;
    return json_get_strings(pool, object, "promises", &landing->promises);
}

static void inherit(Pool *pool, Facts *facts, const Digest *warranted, const Strings *promises) {
    Inheritance inheritance = {.warranted = *warranted};
    EACH (promise, *promises)
        VEC_PUSH(pool, &inheritance.promises, pool_printf(pool, "%s", *promise));
    VEC_PUSH(pool, &facts->inheritances, inheritance);
}

/* The signature is not checked, since a forged entry could only make more checks bind. */
static bool follow_decision(Pool *pool, Facts *facts, Event *event) {
    const Lineage *lineage = facts->lineage;
    const LineScan *scan = event_scan(event);
    const JsonSpan span = scan->landing;
    PromiseLanding landing;
    if (!span.start)
        return true;
    const json_t *object =
        json_own(event->scratch, json_loadb(span.start, (size_t)(span.end - span.start), 0, NULL));
    if (!landing_read(event->scratch, object, &landing))
        return false;
    /* After a squash merge, the warranted commit is in nobody's history. Its promises are passed on
     * by a later decision that had the squashed commit as its target. */
    if (landing.target && map_get(&lineage->history, landing.target))
        inherit(pool, facts, &(Digest){""}, &landing.in_target);

    const bool is_same = digest_equal(&scan->snapshot, &facts->snapshot);
    const bool is_target = digest_equal(&scan->snapshot, &lineage->target);
    const bool is_built_on =
        is_same || is_target || lineage_has_ancestor(lineage, &landing.checkout);
    if (event->type != ENTRY_WARRANT || !is_built_on)
        return true;

    Strings promises = line_scan_delivers(event->scratch, scan);
    EACH (promise, landing.promises)
        VEC_PUSH(event->scratch, &promises, *promise);
    inherit(pool, facts, &scan->snapshot, &promises);
    return true;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    Revocation revocation;
    if (!facts->lineage)
        return true;
    if (event->type != ENTRY_REVOKE)
        return follow_decision(pool, facts, event);

    /* A revoked warrant passes on no promises. */
    const Entry *entry = event_entry(event);
    if (!entry || !revocation_read(entry, &revocation))
        return false;
    EACH (inheritance, facts->inheritances)
        if (digest_equal(&inheritance->warranted, &revocation.snapshot))
            inheritance->promises.count = 0;
    return true;
}

/* The promises that come from the warrants of one snapshot, or from all sources if `warranted` is
 * NULL. They are sorted, and each is listed once. */
static Strings inherited_promises(Pool *pool, const Facts *facts, const Digest *warranted) {
    SCOPED_POOL(local);
    Strings promises = {0};
    Map seen = {0};
    EACH (inheritance, facts->inheritances) {
        if (warranted && !digest_equal(&inheritance->warranted, warranted))
            continue;
        EACH (promise, inheritance->promises)
            if (map_add(local, &seen, *promise))
                VEC_PUSH(pool, &promises, *promise);
    }
    strings_sort(&promises);
    return promises;
}

Strings delivered_promises_in_snapshot(Pool *pool, const Facts *facts) {
    return inherited_promises(pool, facts, NULL);
}

static Strings only_pending(Pool *pool, const Strings *promises, const Strings *pending) {
    Strings kept = {0};
    EACH (promise, *promises)
        if (strings_has(pending, *promise))
            VEC_PUSH(pool, &kept, *promise);
    return kept;
}

PromiseLanding delivered_promises_landing(Pool *pool, const Facts *facts, const Strings *pending) {
    const Lineage *lineage = facts->lineage;
    PromiseLanding landing = {.checkout = lineage->checkout,
                              .promises = only_pending(pool, &facts->landed, pending)};
    if (!lineage->target_commit)
        return landing;
    const Strings in_target = inherited_promises(pool, facts, &lineage->target);
    landing.in_target = only_pending(pool, &in_target, pending);
    if (landing.in_target.count > 0)
        landing.target = lineage->target_commit;
    return landing;
}

const Rule RULE_DELIVERED_PROMISES = {.since = EDITION_2,
                                      .reads = TYPE(WARRANT) | TYPE(DENIAL) | TYPE(REVOKE),
                                      .topic = TOPIC_LINEAGE,
                                      .follow = follow};
