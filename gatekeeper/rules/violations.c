#include "gatekeeper/rule.h"

static bool stands(const Violation *violation) {
    return !violation->is_superseded && violation->reset.seq == 0;
}

bool violation_applies(const Violation *violation, const char *change, const Digest *snapshot,
                       const char *commit) {
    const bool is_own = change && same(violation->change, change);
    if (!stands(violation))
        return false;
    if (violation->scope == SCOPE_SNAPSHOT)
        return is_own && digest_equal(&violation->snapshot, snapshot);
    const bool is_product = strings_has(&violation->products, snapshot->text) ||
                            (commit && strings_has(&violation->products, commit));
    return is_own || is_product;
}

static void add_product(Pool *pool, Strings *products, const char *name) {
    if (*name && !strings_has(products, name))
        VEC_PUSH(pool, products, pool_printf(pool, "%s", name));
}

static void follow_finish(Pool *pool, const Facts *facts, const LineScan *finish) {
    Strings inherited = {0};
    EACH (violation, facts->violations) {
        if (violation->scope == SCOPE_SNAPSHOT || !stands(violation) ||
            !same(violation->change, finish->change))
            continue;
        if (violation->scope == SCOPE_RUN && violation->stamp.seq < finish->run) {
            violation->is_superseded = true;
            EACH (product, violation->products)
                add_product(pool, &inherited, *product);
            continue;
        }
        /* A run that breaks the contract again must not free what the run before it made. */
        EACH (product, inherited)
            add_product(pool, &violation->products, *product);
        /* A run that has changed nothing has made nothing: its snapshot may be others' too. */
        if (finish->written_count > 0)
            add_product(pool, &violation->products, finish->snapshot.text);
        add_product(pool, &violation->products, finish->head);
    }
}

/* Files that had strayed are found kept once the base has moved to them. */
static void follow_comparison(const Facts *facts, const LineScan *scan) {
    if (scan->guard.files != FILES_KEPT)
        return;
    const Comparison *earlier = guarded_comparison(facts, scan->change, &scan->snapshot);
    if (!earlier || earlier->files != FILES_STRAYED)
        return;
    EACH (violation, facts->violations)
        if (violation->scope == SCOPE_SNAPSHOT &&
            violation_applies(violation, scan->change, &scan->snapshot, NULL))
            violation->is_superseded = true;
}

static bool follow_reset(Pool *pool, const Facts *facts, Event *event) {
    const Entry *entry = event_keep(pool, event);
    if (!entry)
        return false;
    if (!json_is_true(json_object_get(entry->data, "violations")))
        return true;
    EACH (violation, facts->violations)
        if (stands(violation) && same(violation->change, event_scan(event)->change))
            violation->reset = stamp_of(entry);
    return true;
}

static void follow_violation(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_keep_unchecked(pool, event);
    Violation violation;
    if (entry && violation_read(entry, &violation))
        VEC_PUSH(pool, &facts->violations, violation);
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    if (event->type == ENTRY_RESET)
        return follow_reset(pool, facts, event);
    if (event->type == ENTRY_VIOLATION) {
        follow_violation(pool, facts, event);
        return true;
    }
    if (event->type == ENTRY_FINISH)
        follow_finish(pool, facts, event_scan(event));
    follow_comparison(facts, event_scan(event));
    return true;
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (violation, facts->violations)
        if (digest_equal(&violation->reset.key, key))
            violation->reset = (Stamp){0};
}

static void judge(GateContext *context, const Gate *gate) {
    const Request *request = context->request;
    const Facts *facts = context->facts;
    (void)gate;
    EACH (violation, facts->violations)
        if (violation->is_blocking &&
            violation_applies(violation, request->change, &facts->snapshot, request->commit))
            gate_deny(context, (Reason){.code = REASON_VIOLATION, .violation = violation});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    (void)decision;
    EACH (violation, facts->violations)
        digests_add(pool, keys, &violation->reset.key);
}

const Rule RULE_VIOLATIONS = {.since = EDITION_1,
                              .reads = TYPE(VIOLATION) | TYPE(VERIFY) | TYPE(FINISH) | TYPE(RESET),
                              .topic = TOPIC_CHANGES,
                              .follow = follow,
                              .void_key = void_key,
                              .judge = judge,
                              .relied_on = relied_on};
