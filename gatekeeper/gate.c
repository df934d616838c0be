#include "gatekeeper/gate.h"

#include "gatekeeper/rebuttals.h"
#include "gatekeeper/rule.h"

typedef enum { GATE_UNJUDGED, GATE_DENIES, GATE_GRANTS } GateState;

typedef struct GateProgress {
    GateState *gates;        /* for each gate */
    bool *is_reported;       /* for each gate: a reason names it as a prior gate that denies */
    Strings *reported_codes; /* for each check: the codes of the reasons given */
    size_t denials;          /* calls of gate_deny, including those that repeat a reason */
} GateProgress;

static size_t place_of_check(const GateContext *context, const Check *check) {
    return (size_t)(check - context->baseline->checks.items);
}

static size_t place_of_gate(const GateContext *context, const Gate *gate) {
    return (size_t)(gate - context->baseline->policy.gates.items);
}

/* Several gates can share a check or a prior gate, but a decision gives each reason about those
 * only once. Notes the reason as given, and tells whether it was new. */
static bool note_if_new(const GateContext *context, const Reason *reason) {
    GateProgress *progress = context->progress;
    if (reason->check) {
        Strings *codes = &progress->reported_codes[place_of_check(context, reason->check)];
        if (strings_has(codes, reason->kind->code))
            return false;
        VEC_PUSH(context->pool, codes, reason->kind->code);
    } else if (reason->kind == &REASON_PRIOR_GATE) {
        bool *is_reported = &progress->is_reported[place_of_gate(context, reason->gate)];
        if (*is_reported)
            return false;
        *is_reported = true;
    }
    return true;
}

void gate_deny(GateContext *context, Reason reason) {
    context->progress->denials++;
    if (reason.check)
        reason.promises = reason.check->label.covers;
    if (note_if_new(context, &reason))
        VEC_PUSH(context->pool, &context->decision->reasons, reason);
}

void gate_bind(GateContext *context, const Check *check) {
    const size_t place = place_of_check(context, check);
    context->bound_by_gate[place] = true;
    context->bound_by_any[place] = true;
}

bool gate_grants(GateContext *context, const Gate *gate) {
    GateState *state = &context->progress->gates[place_of_gate(context, gate)];
    if (*state != GATE_UNJUDGED)
        return *state == GATE_GRANTS;

    /* A gate denies until every rule has been asked and none has given a reason. */
    *state = GATE_DENIES;
    const size_t denials_before = context->progress->denials;

    /* Prior gates are judged in the middle of this one, so each gate needs its own `binds`. */
    GateContext own = *context;
    own.bound_by_gate = pool_alloc(context->pool, context->baseline->checks.count, sizeof(bool));

    /* Every rule is asked even after one has denied, so that a denial lists all of its reasons. */
    const bool is_asked = gate == context->request->gate;
    for (const Rule *const *row = RULES; *row; row++) {
        const Rule *rule = *row;
        const bool is_in_force = rule->judge && rule->since <= context->request->edition;
        if (is_in_force && (is_asked || rule->judges_prior_gates))
            rule->judge(&own, gate);
    }

    if (context->progress->denials == denials_before)
        *state = GATE_GRANTS;
    return *state == GATE_GRANTS;
}

/* Lists the binding checks in the decision, and the pass of each one that has passed. */
static void gather_grounds(const GateContext *context) {
    Decision *decision = context->decision;
    decision->qualifier = STRENGTH_PROVED;
    EACH (check, context->baseline->checks) {
        const size_t place = place_of_check(context, check);
        if (!context->bound_by_any[place])
            continue;
        VEC_PUSH(context->pool, &decision->binding, check);
        const Standing standing = standing_of(context->facts, check);
        if (standing.state != CHECK_PASSED)
            continue;
        Ground ground = {.check = check, .pass = standing.pass};
        if (context->fallback_pass[place])
            ground.pass = context->fallback_pass[place];
        VEC_PUSH(context->pool, &decision->grounds, ground);
        if (check->label.strength < decision->qualifier)
            decision->qualifier = check->label.strength;
    }
}

/* A snapshot may become the base of later ones only if its gate has bound every visible shared
 * check. Otherwise the snapshot could have deleted or broken the tests of an unbound check, and
 * tests that are missing or failing on the base are not demanded of later snapshots. */
static bool binds_all_shared_tests(const GateContext *context) {
    EACH (check, context->baseline->checks) {
        const bool has_tests = check->isolation == ISOLATION_SHARED && !check->label.hidden;
        if (!has_tests || check_is_pending(check, context->pending))
            continue;
        if (!context->bound_by_any[place_of_check(context, check)])
            return false;
    }
    return true;
}

/* What a snapshot builds on is found from its workspace, which an audit does not have. So these two
 * facts are taken from the request, which the ledger records. */
static const Facts *facts_under_request(Pool *pool, const Facts *facts, const Request *request) {
    Facts *copy = POOL_NEW(pool, Facts);
    *copy = *facts;
    copy->pinning = request->pinning;
    copy->landed = request->landing.promises;
    return copy;
}

Decision gate_decide(Pool *pool, const Baseline *baseline, const Facts *recorded,
                     const Request *request) {
    const Facts *facts = facts_under_request(pool, recorded, request);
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
        .is_reported = pool_alloc(pool, baseline->policy.gates.count, sizeof(bool)),
        .reported_codes = pool_alloc(pool, checks, sizeof(Strings))};
    GateContext context = {.pool = pool,
                           .baseline = baseline,
                           .facts = facts,
                           .request = &decision.request,
                           .decision = &decision,
                           .pending = pending_promises(pool, baseline, facts, &request->delivers),
                           .bound_by_any = pool_alloc(pool, checks, sizeof(bool)),
                           .fallback_pass = pool_alloc(pool, checks, sizeof(const Finding *)),
                           .progress = &progress};

    const bool grants = gate_grants(&context, request->gate);
    gather_grounds(&context);
    decision.rebuttals = rebuttals_find(pool, baseline, facts, &decision, context.pending);

    /* Whatever the rules may have missed, there is no warrant without an approval and a pass. */
    if (grants && decision.backing && decision.grounds.count > 0) {
        decision.verdict = VERDICT_GRANTED;
        decision.is_base = binds_all_shared_tests(&context);
        return decision;
    }

    decision.override = override_in_force(facts, &decision);
    if (decision.override)
        decision.verdict = VERDICT_OVERRIDDEN;
    return decision;
}

Digests gate_relied_on(Pool *pool, const Decision *decision, const Facts *facts) {
    Digests keys = {0};
    const Facts *pinned = facts_under_request(pool, facts, &decision->request);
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
    *result = (GateResult){.decision = gate_decide(pool, baseline, facts, request),
                           .known = *facts,
                           .must_be_recorded = true};
    result->told = result->decision;
    if (is_for_builder) {
        result->known =
            facts_for_builder(pool, baseline, facts, request->change, &request->delivers);
        result->told = gate_decide(pool, baseline, &result->known, request);
    }
    const Verdict told = result->told.verdict;
    const Verdict actual = result->decision.verdict;

    /* A warrant on the ledger would show a builder that the checks withheld from it have passed. So
     * where those could decide, nothing is recorded, whichever way they do. With too many attempts
     * the gate denies in any case, and recording that gives nothing away. */
    if (told == VERDICT_DENIED && binds_withheld_check(result, facts))
        result->must_be_recorded = has_reason(&result->told, &REASON_TOO_MANY_ATTEMPTS);

    result->lets_through = told != VERDICT_DENIED && actual != VERDICT_DENIED;
    /* An override lets the files out, for a rollback. Only a warrant runs a deployment. */
    result->may_deploy = told == VERDICT_GRANTED && actual == VERDICT_GRANTED;
}
