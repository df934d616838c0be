#include "gatekeeper/gate.h"

#include "gatekeeper/rebuttals.h"
#include "gatekeeper/rule.h"

typedef enum { GATE_UNJUDGED, GATE_DENIES, GATE_GRANTS } GateState;

typedef struct GateProgress {
    GateState *gates;
    bool *is_named; /* for each gate: as a prior gate that denies */
    Strings *said;  /* for each check: the codes of the reasons given */
    size_t objections;
} GateProgress;

static size_t place_of_check(const GateContext *context, const Check *check) {
    return (size_t)(check - context->baseline->checks.items);
}

static size_t place_of_gate(const GateContext *context, const Gate *gate) {
    return (size_t)(gate - context->baseline->policy.gates.items);
}

/* Gates share checks and prior gates, and each fault of those is told once. */
static bool is_news(const GateContext *context, const Reason *reason) {
    bool is_new = true;
    if (reason->check) {
        Strings *said = &context->progress->said[place_of_check(context, reason->check)];
        is_new = !strings_has(said, reason->kind->code);
        if (is_new)
            VEC_PUSH(context->pool, said, reason->kind->code);
    } else if (reason->kind == &REASON_PRIOR_GATE) {
        bool *is_named = &context->progress->is_named[place_of_gate(context, reason->gate)];
        is_new = !*is_named;
        *is_named = true;
    }
    return is_new;
}

void gate_deny(GateContext *context, Reason reason) {
    context->progress->objections++;
    if (reason.check)
        reason.promises = reason.check->label.covers;
    if (is_news(context, &reason))
        VEC_PUSH(context->pool, &context->decision->reasons, reason);
}

void gate_bind(GateContext *context, const Check *check) {
    const size_t place = place_of_check(context, check);
    context->binds[place] = true;
    context->binding[place] = true;
}

/* Every row is asked even after one has denied, so that a denial lists all of its reasons. */
bool gate_grants(GateContext *context, const Gate *gate) {
    GateState *state = &context->progress->gates[place_of_gate(context, gate)];
    if (*state != GATE_UNJUDGED)
        return *state == GATE_GRANTS;
    const size_t before = context->progress->objections;
    const bool is_asked = gate == context->request->gate;
    GateContext own = *context;
    own.binds = pool_alloc(context->pool, context->baseline->checks.count, sizeof(bool));
    *state = GATE_DENIES;
    for (const Rule *const *row = RULES; *row; row++) {
        const Rule *rule = *row;
        const bool holds = rule->judge && rule->since <= context->request->edition;
        if (holds && (is_asked || rule->judges_prior_gates))
            rule->judge(&own, gate);
    }
    if (context->progress->objections == before)
        *state = GATE_GRANTS;
    return *state == GATE_GRANTS;
}

static void gather_grounds(const GateContext *context) {
    Decision *decision = context->decision;
    decision->qualifier = STRENGTH_PROVED;
    EACH (check, context->baseline->checks) {
        const size_t place = place_of_check(context, check);
        if (!context->binding[place])
            continue;
        VEC_PUSH(context->pool, &decision->binding, check);
        const Standing standing = standing_of(context->facts, check);
        if (standing.state != CHECK_PASSED)
            continue;
        const Finding *fresher = context->fresher[place];
        VEC_PUSH(context->pool, &decision->grounds,
                 (Ground){check, fresher ? fresher : standing.pass});
        if (check->label.strength < decision->qualifier)
            decision->qualifier = check->label.strength;
    }
}

/* A gate that leaves a visible shared check out has not held the snapshot to that one's tests. As a
 * base, such a snapshot could have lost them, or have them fail and so bind nobody. */
static bool holds_to_all_tests(const GateContext *context) {
    EACH (check, context->baseline->checks) {
        const bool has_tests = check->isolation == ISOLATION_SHARED && !check->label.hidden;
        if (has_tests && !check_is_pending(check, context->pending) &&
            !context->binding[place_of_check(context, check)])
            return false;
    }
    return true;
}

/* An audit has no workspace, so it takes from the request what the snapshot builds on. */
static const Facts *under_request(Pool *pool, const Facts *facts, const Request *request) {
    Facts *held = POOL_NEW(pool, Facts);
    *held = *facts;
    held->pinning = request->pinning;
    held->landed = request->landing.promises;
    return held;
}

Decision gate_decide(Pool *pool, const Baseline *baseline, const Facts *recorded,
                     const Request *request) {
    const Facts *facts = under_request(pool, recorded, request);
    const size_t checks = baseline->checks.count;
    Decision decision = {.verdict = VERDICT_DENIED,
                         .request = *request,
                         .snapshot = facts->snapshot,
                         .baseline = baseline->digest,
                         .demands = risk_demands_find(pool, &baseline->policy, facts, request->gate,
                                                      &request->risk)};
    if (request->edition == EDITION_UNSTATED)
        decision.request.edition = EDITION_NEWEST;
    GateProgress progress = {
        .gates = pool_alloc(pool, baseline->policy.gates.count, sizeof(GateState)),
        .is_named = pool_alloc(pool, baseline->policy.gates.count, sizeof(bool)),
        .said = pool_alloc(pool, checks, sizeof(Strings))};
    GateContext context = {.pool = pool,
                           .baseline = baseline,
                           .facts = facts,
                           .request = &decision.request,
                           .decision = &decision,
                           .pending = pending_promises(pool, baseline, facts, &request->delivers),
                           .binding = pool_alloc(pool, checks, sizeof(bool)),
                           .fresher = pool_alloc(pool, checks, sizeof(const Finding *)),
                           .progress = &progress};
    const bool grants = gate_grants(&context, request->gate);
    gather_grounds(&context);
    decision.rebuttals = rebuttals_find(pool, baseline, facts, &decision, context.pending);

    /* No evidence, no warrant, whatever the rows may have missed. */
    if (grants && decision.backing && decision.grounds.count > 0) {
        decision.verdict = VERDICT_GRANTED;
        decision.is_base = holds_to_all_tests(&context);
        return decision;
    }
    decision.override = override_in_force(facts, &decision);
    if (decision.override)
        decision.verdict = VERDICT_OVERRIDDEN;
    return decision;
}

Digests gate_relied_on(Pool *pool, const Decision *decision, const Facts *facts) {
    Digests keys = {0};
    const Facts *pinned = under_request(pool, facts, &decision->request);
    for (const Rule *const *rule = RULES; *rule; rule++)
        if ((*rule)->relied_on)
            (*rule)->relied_on(pool, decision, pinned, &keys);
    return keys;
}

static bool has_reason(const Decision *decision, const ReasonKind *kind) {
    EACH (reason, decision->reasons)
        if (reason->kind == kind)
            return true;
    return false;
}

static bool binds_withheld_check(const GateResult *result, const Facts *facts) {
    EACH (check, result->decision.binding) {
        const Digest *digest = &(*check)->label.digest;
        if (facts_history(facts, digest) && !facts_history(&result->known, digest))
            return true;
    }
    return false;
}

void gate_answer(Pool *pool, const Baseline *baseline, const Facts *facts, const Request *request,
                 bool is_for_builder, GateResult *result) {
    *result =
        (GateResult){.decision = gate_decide(pool, baseline, facts, request), .known = *facts};
    result->told = result->decision;
    result->is_recorded = true;
    if (is_for_builder) {
        result->known =
            facts_for_builder(pool, baseline, facts, request->change, &request->delivers);
        result->told = gate_decide(pool, baseline, &result->known, request);
    }
    const bool is_told_no = result->told.verdict == VERDICT_DENIED;
    const bool is_let_through = result->decision.verdict != VERDICT_DENIED;
    /* A warrant on the ledger would show the builder the results that are withheld from it. So
     * nothing is recorded where they could decide, whichever way they do. */
    if (is_told_no && binds_withheld_check(result, facts))
        result->is_recorded = has_reason(&result->told, &REASON_TOO_MANY_ATTEMPTS);
    result->lets_through = !is_told_no && is_let_through;
    /* An override lets the files out, for a rollback. Only a warrant runs a deployment. */
    result->may_deploy = result->lets_through && result->told.verdict == VERDICT_GRANTED &&
                         result->decision.verdict == VERDICT_GRANTED;
}
