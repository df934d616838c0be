#include "gatekeeper/rule.h"

#include <inttypes.h>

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

static const char *describe_violation(Pool *pool, const Reason *reason) {
    static const char *const WAYS_OUT[] = {[SCOPE_SNAPSHOT] = "if that is not the agent's doing,",
                                           [SCOPE_RUN] =
                                               "that stands until a later run keeps it, or",
                                           [SCOPE_CHANGE] = "that stands until"};
    const Violation *violation = reason->detail;
    const char *what = pool_printf(pool, "(%s, entry %" PRIu64 "): %s", violation->clause,
                                   violation->stamp.seq, violation->message);
    if (!violation->is_blocking)
        return pool_printf(pool, "the contract warns %s", what);
    return pool_printf(pool,
                       "the contract was violated %s; %s a principal runs `warrant reopen "
                       "--violations --change %s`",
                       what, WAYS_OUT[violation->scope],
                       text_shell_quote(pool, text_percent_decode(pool, violation->change)));
}

static const ReasonKind REASON_VIOLATION = {
    .code = "violation", .disclosure = DISCLOSE_ALL, .describe = describe_violation};

static const ReasonKind REBUTTAL_CONTRACT_WARNING = {.code = "contract_warning",
                                                     .is_rebuttal = true,
                                                     .disclosure = DISCLOSE_ALL,
                                                     .describe = describe_violation};

static const ReasonKind REBUTTAL_NO_RUN = {
    .code = "no_run",
    .is_rebuttal = true,
    .words = "no run of `warrant build` for this change was held to the contract's conditions, "
             "budgets and network"};

static const ReasonKind REBUTTAL_ASSUMED_BASE = {
    .code = "assumed_base",
    .is_rebuttal = true,
    .words = "files that may not be written were compared only with a snapshot that happened to "
             "be examined first; `verify --base` names a better one"};

const Violation *violation_of_reason(const Reason *reason) {
    return reason->kind == &REASON_VIOLATION ? reason->detail : NULL;
}

static Reason reason_for(const ReasonKind *kind, const Violation *violation) {
    return (Reason){.kind = kind, .entry = violation->stamp.seq, .detail = violation};
}

void violations_rebut(Pool *pool, const Baseline *baseline, const Facts *facts,
                      const Request *request, Reasons *rebuttals) {
    const Digest *held_to = &runs_of(facts, request->change)->held_to;
    EACH (violation, facts->violations)
        if (!violation->is_blocking &&
            violation_applies(violation, request->change, &facts->snapshot, request->commit))
            VEC_PUSH(pool, rebuttals, reason_for(&REBUTTAL_CONTRACT_WARNING, violation));
    if (baseline->contract && !digest_equal(held_to, &baseline->contract->digest))
        VEC_PUSH(pool, rebuttals, (Reason){.kind = &REBUTTAL_NO_RUN});
    if (baseline->contract && guarded_files_of(facts, request->change)->is_assumed)
        VEC_PUSH(pool, rebuttals, (Reason){.kind = &REBUTTAL_ASSUMED_BASE});
}

static void judge(GateContext *context, const Gate *gate) {
    const Request *request = context->request;
    const Facts *facts = context->facts;
    (void)gate;
    EACH (violation, facts->violations)
        if (violation->is_blocking &&
            violation_applies(violation, request->change, &facts->snapshot, request->commit))
            gate_deny(context, reason_for(&REASON_VIOLATION, violation));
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
