#include "extras/contracts/lib/rules/violations.h"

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

/* Ties the violations of a change to what its run has made, so that the same code cannot pass the
 * gate under the name of another change. */
static void follow_finish(Pool *pool, const Violations *violations, const LineScan *finish) {
    Strings inherited = {0};
    EACH (violation, *violations) {
        const bool is_of_change = same(violation->change, finish->change);
        if (violation->scope == SCOPE_SNAPSHOT || !stands(violation) || !is_of_change)
            continue;

        /* A violation in how an earlier run ended gives way to how this run has ended. */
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

/* A violation in a snapshot's files ends when that snapshot is compared again and is found to keep
 * the contract, as happens once the change's base has moved. */
static void follow_comparison(const Violations *violations, const GuardedFiles *files,
                              const LineScan *scan) {
    if (scan->guard.files != FILES_KEPT)
        return;
    const Comparison *earlier = guarded_comparison(files, scan->change, &scan->snapshot);
    if (!earlier || earlier->files != FILES_STRAYED)
        return;
    EACH (violation, *violations)
        if (violation->scope == SCOPE_SNAPSHOT &&
            violation_applies(violation, scan->change, &scan->snapshot, NULL))
            violation->is_superseded = true;
}

static bool follow_reset(Pool *pool, const Violations *violations, Event *event) {
    const Entry *entry = event_keep(pool, event);
    if (!entry)
        return false;
    if (!json_is_true(json_object_get(entry->data, "violations")))
        return true;
    EACH (violation, *violations)
        if (stands(violation) && same(violation->change, event_scan(event)->change))
            violation->reset = stamp_of(entry);
    return true;
}

static void follow_violation(Pool *pool, Violations *violations, Event *event) {
    const Entry *entry = event_keep_unchecked(pool, event);
    Violation violation;
    if (entry && violation_read(entry, &violation))
        VEC_PUSH(pool, violations, violation);
}

bool violations_follow(Pool *pool, Violations *violations, const GuardedFiles *files,
                       Event *event) {
    if (event->type == ENTRY_RESET)
        return follow_reset(pool, violations, event);
    if (event->type == ENTRY_VIOLATION) {
        follow_violation(pool, violations, event);
        return true;
    }
    if (event->type == ENTRY_FINISH)
        follow_finish(pool, violations, event_scan(event));
    follow_comparison(violations, files, event_scan(event));
    return true;
}

void violations_void_key(const Violations *violations, const Digest *key) {
    EACH (violation, *violations)
        if (digest_equal(&violation->reset.key, key))
            violation->reset = (Stamp){0};
}

void violations_suppose_run_ended(const Violations *violations, const char *change) {
    EACH (violation, *violations)
        if (violation->scope == SCOPE_RUN && same(violation->change, change))
            violation->is_superseded = true;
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

static Reason reason_for(const ReasonKind *kind, const Violation *violation) {
    return (Reason){.kind = kind, .entry = violation->stamp.seq, .detail = violation};
}

void violations_judge(GateContext *context, const Violations *violations) {
    const Request *request = context->request;
    const Digest *snapshot = &context->facts->snapshot;
    EACH (violation, *violations)
        if (violation->is_blocking &&
            violation_applies(violation, request->change, snapshot, request->commit))
            gate_deny(context, reason_for(&REASON_VIOLATION, violation));
}

void violations_rebut(Pool *pool, const Violations *violations, const Request *request,
                      const Digest *snapshot, Reasons *rebuttals) {
    EACH (violation, *violations)
        if (!violation->is_blocking &&
            violation_applies(violation, request->change, snapshot, request->commit))
            VEC_PUSH(pool, rebuttals, reason_for(&REBUTTAL_CONTRACT_WARNING, violation));
}

bool violations_name_files(const Reasons *reasons) {
    EACH (reason, *reasons) {
        if (reason->kind != &REASON_VIOLATION)
            continue;
        const Violation *violation = reason->detail;
        if (violation->scope == SCOPE_SNAPSHOT)
            return true;
    }
    return false;
}
