#include "gatekeeper/gate.h"

#include "gatekeeper/rebuttals.h"
#include "policy/selector.h"

/* Seconds by which an examiner's clock may be ahead of the gatekeeper's. */
enum { CLOCK_SKEW = 300 };

typedef enum { GATE_UNJUDGED, GATE_DENIES, GATE_GRANTS } GateState;

typedef struct {
    Pool *pool;
    const Baseline *baseline;
    const Facts *facts;
    Decision *decision;
    const bool *pending; /* for each promise */
    GateState *gates;
    bool *binding;           /* for each check: whether any of the gates binds it */
    unsigned *said;          /* for each check: the reasons given, since gates share checks */
    const Finding **fresher; /* for each check: a pass relied on because the best one is too old */
} Hearing;

/* Always false, so that a rule can `return object(...)`. */
static bool object(Hearing *hearing, Remark reason) {
    if (reason.check) {
        unsigned *said = &hearing->said[reason.check - hearing->baseline->checks.items];
        if (*said & (1U << reason.code))
            return false;
        *said |= 1U << reason.code;
        reason.promises = reason.check->label.covers;
    }
    VEC_PUSH(hearing->pool, &hearing->decision->reasons, reason);
    return false;
}

static bool is_fresh(const Hearing *hearing, const Gate *gate, const Finding *pass) {
    const int64_t age = hearing->decision->request.now - pass->time;
    return gate->max_age == 0 || (age >= -CLOCK_SKEW && age <= (int64_t)gate->max_age);
}

static bool judge_result(Hearing *hearing, const Gate *gate, const Check *check) {
    const Standing standing = standing_of(hearing->facts, check);
    Remark reason = {.gate = gate, .check = check, .finding = standing_finding(&standing)};
    /* Nothing about a visible check is secret, so "split" binds only hidden ones. */
    const Isolation least = gate->min_isolation == ISOLATION_SPLIT && !check->label.hidden
                                ? ISOLATION_SHARED
                                : gate->min_isolation;
    if (standing.state == CHECK_PASSED && !is_fresh(hearing, gate, standing.pass) &&
        standing.latest_pass->isolation >= least) {
        reason.finding = standing.latest_pass;
        hearing->fresher[check - hearing->baseline->checks.items] = standing.latest_pass;
    }
    if (!reason.finding && standing.voided)
        reason = (Remark){
            .code = REASON_VOID_EVIDENCE, .gate = gate, .check = check, .finding = standing.voided};
    else if (!reason.finding)
        reason.code = REASON_NO_EVIDENCE;
    else if (standing.state == CHECK_FLAKY)
        reason.code = REASON_FLAKY;
    else if (reason.finding->result == RESULT_FAIL)
        reason.code = REASON_CHECK_FAILED;
    else if (reason.finding->result != RESULT_PASS)
        reason.code = REASON_CHECK_ERROR;
    else if (reason.finding->isolation < least)
        reason.code = REASON_WEAK_ISOLATION;
    else if (!is_fresh(hearing, gate, reason.finding))
        reason.code = REASON_STALE_EVIDENCE;
    else
        return true;
    return object(hearing, reason);
}

static bool judge_check(Hearing *hearing, const Gate *gate, const Check *check) {
    const bool passes = judge_result(hearing, gate, check);
    const bool is_strong =
        check->label.strength >= gate->min_strength ||
        object(hearing, (Remark){.code = REASON_WEAK_STRENGTH, .gate = gate, .check = check});
    return passes && is_strong;
}

/* An incident's regression checks bind even where the gate does not select them. */
static bool judge_incident(Hearing *hearing, const Gate *gate, const Incident *incident,
                           bool *binds) {
    const Checks *checks = &hearing->baseline->checks;
    bool is_guarded = false;
    for (size_t i = 0; i < checks->count; i++)
        if (strings_has(&checks->items[i].regression_for, incident->id)) {
            binds[i] = true;
            is_guarded = true;
        }
    return is_guarded || object(hearing, (Remark){.code = REASON_INCIDENT_OPEN,
                                                  .gate = gate,
                                                  .incident = incident->id,
                                                  .promises = incident->promises});
}

/* A promise that is being delivered needs a check, whatever the gate says of the others. */
static bool judge_coverage(Hearing *hearing, const Gate *gate, const bool *binds) {
    const Baseline *baseline = hearing->baseline;
    const Request *request = &hearing->decision->request;
    const bool *was_pending =
        pending_promises(hearing->pool, baseline, hearing->facts, &(Strings){0});
    bool *lacking = pool_alloc(hearing->pool, baseline->intent.promises.count, sizeof(bool));
    for (size_t i = 0; i < baseline->intent.promises.count; i++)
        lacking[i] = (gate->cover_all_intent && !hearing->pending[i]) ||
                     (gate == request->gate && was_pending[i] && !hearing->pending[i]);
    for (size_t i = 0; i < baseline->checks.count; i++)
        if (gate->cover_all_intent ? binds[i] : hearing->binding[i])
            EACH (place, baseline->checks.items[i].promises)
                lacking[*place] = false;
    const Strings promises = marked_promises(hearing->pool, &baseline->intent, lacking);
    return promises.count == 0 ||
           object(hearing, (Remark){.code = REASON_UNCOVERED, .gate = gate, .promises = promises});
}

/* Where there is no approval at all, that is the reason given. */
static bool judge_quorum(Hearing *hearing, const Gate *gate) {
    const Facts *facts = hearing->facts;
    const uint64_t given = facts->approvals.signers.count;
    const uint64_t required =
        approvals_needed(&facts->approvals, gate->name, gate->approvals, facts->principals);
    return !hearing->decision->backing || given >= required ||
           object(hearing, (Remark){.code = REASON_TOO_FEW_APPROVALS,
                                    .gate = gate,
                                    .approvals = given,
                                    .required = required});
}

static bool judge_revocation(Hearing *hearing, const Gate *gate) {
    const Revocation *revocation = facts_revocation(hearing->facts, gate->name);
    return !revocation || revocation->reinstated.seq > 0 ||
           object(hearing,
                  (Remark){.code = REASON_REVOKED, .gate = gate, .revocation = revocation});
}

static bool judge_attempts(Hearing *hearing, const Gate *gate) {
    const Conduct *conduct = &hearing->facts->conduct;
    const Request *request = &hearing->decision->request;
    const CountKind kind = request_count_kind(request);
    const size_t attempts = conduct_of(conduct, request->change)->attempts[kind].count;
    return gate->max_attempts == 0 || attempts <= gate->max_attempts ||
           object(hearing, (Remark){.code = REASON_TOO_MANY_ATTEMPTS,
                                    .gate = gate,
                                    .attempts = attempts,
                                    .attempts_in_all = conduct->failed[kind].count});
}

static bool judge_controls(Hearing *hearing, const Gate *gate) {
    if (!gate->require_controls)
        return true;
    const ControlRun *run = standing_controls(hearing->facts, &hearing->baseline->digest);
    hearing->decision->controls = run;
    return (run && run->is_sound) ||
           object(hearing, (Remark){.code = run ? REASON_CONTROLS_FAILED : REASON_NO_CONTROLS,
                                    .gate = gate,
                                    .controls = run});
}

static bool judge_mutation(Hearing *hearing, const Gate *gate) {
    if (!gate->min_mutation_score.is_given)
        return true;
    const MutationRun *run = standing_mutation(hearing->facts, &hearing->baseline->digest);
    hearing->decision->mutation = run;
    return (run && run->mutants > 0 && mutation_score(run) >= gate->min_mutation_score.value) ||
           object(hearing,
                  (Remark){.code = run ? REASON_LOW_MUTATION_SCORE : REASON_NO_MUTATION_SCORE,
                           .gate = gate,
                           .mutation = run});
}

/* Only an examination for this same change, under this contract, shows that the snapshot alters
 * nothing that it must not. */
static bool judge_conduct(Hearing *hearing) {
    const Facts *facts = hearing->facts;
    const Request *request = &hearing->decision->request;
    const Contract *contract = hearing->baseline->contract;
    const ChangeRecord *record = conduct_of(&facts->conduct, request->change);
    bool is_explained = false;
    bool grants = true;
    EACH (violation, facts->conduct.violations)
        if (violation->is_blocking &&
            violation_applies(violation, request->change, &facts->snapshot, request->commit)) {
            grants = object(hearing, (Remark){.code = REASON_VIOLATION, .violation = violation});
            is_explained |= violation->scope == SCOPE_SNAPSHOT;
        }
    if (contract && !is_explained &&
        conduct_files(record, &facts->snapshot, &contract->digest) != FILES_KEPT)
        grants = object(hearing, (Remark){.code = REASON_CONTRACT_UNCHECKED});
    if (contract && record->open_run > 0)
        grants = object(hearing, (Remark){.code = REASON_RUN_UNFINISHED});
    return grants;
}

/* A sign-off takes the place of credit that a builder lacks. */
static bool judge_stakes(Hearing *hearing) {
    Decision *decision = hearing->decision;
    Stakes *stakes = POOL_NEW(hearing->pool, Stakes);
    *stakes = decision->stakes;
    if (decision->request.is_review || !(stakes->demands_signoff || stakes_lack_credit(stakes)))
        return true;
    decision->signoff = stakes->signoff;
    return stakes->signoff ||
           object(hearing, (Remark){.code = stakes->demands_signoff ? REASON_NO_SIGNOFF
                                                                    : REASON_OUT_OF_CREDIT,
                                    .gate = decision->request.gate,
                                    .stakes = stakes});
}

static bool *select_checks(const Hearing *hearing, const Gate *gate) {
    const Decision *decision = hearing->decision;
    Strings selectors = {0};
    EACH (selector, gate->selectors)
        VEC_PUSH(hearing->pool, &selectors, *selector);
    EACH (selector, decision->stakes.selectors)
        if (gate == decision->request.gate)
            VEC_PUSH(hearing->pool, &selectors, *selector);
    return selector_apply(hearing->pool, &selectors, &hearing->baseline->checks, SELECT_AMONG_ALL)
        .chosen;
}

static bool is_stopped_by(const Gate *gate, const Incident *incident) {
    return incident->closing.stamp.seq == 0 &&
           (gate->require_regressions ||
            (incident->is_refutation && same(incident->against.action, gate->name)));
}

/* Every rule is applied even after one has failed, so that a denial lists all of its reasons. */
static bool judge_own_rules(Hearing *hearing, const Gate *gate) {
    const Checks *checks = &hearing->baseline->checks;
    bool *binds = select_checks(hearing, gate);
    bool binds_any = false;
    bool grants = judge_quorum(hearing, gate);
    grants &= judge_revocation(hearing, gate);
    grants &= judge_attempts(hearing, gate);
    for (size_t i = 0; i < checks->count; i++) {
        binds[i] = binds[i] && !check_is_pending(&checks->items[i], hearing->pending);
        binds_any |= binds[i];
    }
    if (!binds_any)
        grants = object(hearing, (Remark){.code = REASON_NO_CHECKS, .gate = gate});
    EACH (incident, hearing->facts->incidents)
        if (is_stopped_by(gate, incident))
            grants &= judge_incident(hearing, gate, incident, binds);
    for (size_t i = 0; i < checks->count; i++)
        if (binds[i]) {
            hearing->binding[i] = true;
            grants &= judge_check(hearing, gate, &checks->items[i]);
        }
    grants &= judge_coverage(hearing, gate, binds);
    grants &= judge_controls(hearing, gate);
    grants &= judge_mutation(hearing, gate);
    return grants;
}

/* The policy has been checked for circles and unknown names. An override of an earlier gate is no
 * grant, so it does not reach this one. */
static bool judge_gate(Hearing *hearing, const Gate *gate) {
    const Policy *policy = &hearing->baseline->policy;
    GateState *state = &hearing->gates[gate - policy->gates.items];
    if (*state != GATE_UNJUDGED)
        return *state == GATE_GRANTS;
    *state = GATE_DENIES;
    bool grants = true;
    EACH (name, gate->after) {
        const Gate *earlier = policy_gate(policy, *name);
        if (!earlier)
            die("a gate comes after one that does not exist");
        const bool is_news = hearing->gates[earlier - policy->gates.items] == GATE_UNJUDGED;
        if (!judge_gate(hearing, earlier))
            grants =
                is_news && object(hearing, (Remark){.code = REASON_PRIOR_GATE, .gate = earlier});
    }
    grants &= judge_own_rules(hearing, gate);
    *state = grants ? GATE_GRANTS : GATE_DENIES;
    return grants;
}

static bool judge_approval(Hearing *hearing) {
    const ApprovalState state = approval_state(hearing->baseline, hearing->facts);
    if (state != APPROVAL_CURRENT)
        return object(hearing, (Remark){.code = state == APPROVAL_NONE ? REASON_NOT_APPROVED
                                                                       : REASON_BASELINE_CHANGED});
    hearing->decision->backing = &hearing->facts->approvals;
    return true;
}

static void gather_grounds(const Hearing *hearing) {
    Decision *decision = hearing->decision;
    decision->qualifier = STRENGTH_PROVED;
    for (size_t i = 0; i < hearing->baseline->checks.count; i++) {
        const Check *check = &hearing->baseline->checks.items[i];
        if (!hearing->binding[i])
            continue;
        VEC_PUSH(hearing->pool, &decision->binding, check);
        const Standing standing = standing_of(hearing->facts, check);
        if (standing.state != CHECK_PASSED)
            continue;
        VEC_PUSH(hearing->pool, &decision->grounds,
                 (Ground){check, hearing->fresher[i] ? hearing->fresher[i] : standing.pass});
        if (check->label.strength < decision->qualifier)
            decision->qualifier = check->label.strength;
    }
}

/* Only the latest override of a gate counts, so a shorter one ends a longer. So does a revocation.
 */
static const Override *standing_override(const Facts *facts, const Decision *decision) {
    const Request *request = &decision->request;
    const Override *latest = NULL;
    EACH (override, facts->overrides)
        if (same(override->action, request->gate->name))
            latest = override;
    EACH (reason, decision->reasons)
        if (latest && reason->revocation && reason->revocation->stamp.seq > latest->stamp.seq)
            return NULL;
    return latest && latest->stamp.time <= request->now && request->now < latest->until ? latest
                                                                                        : NULL;
}

Decision gate_decide(Pool *pool, const Baseline *baseline, const Facts *facts,
                     const Request *request) {
    Decision decision = {.verdict = VERDICT_DENIED,
                         .request = *request,
                         .snapshot = facts->snapshot,
                         .baseline = baseline->digest,
                         .stakes = stakes_find(pool, &baseline->policy, facts, request->gate,
                                               &request->risk, request->builder, request->now)};
    Hearing hearing = {
        .pool = pool,
        .baseline = baseline,
        .facts = facts,
        .decision = &decision,
        .pending = pending_promises(pool, baseline, facts, &request->delivers),
        .gates = pool_alloc(pool, baseline->policy.gates.count, sizeof(GateState)),
        .binding = pool_alloc(pool, baseline->checks.count, sizeof(bool)),
        .said = pool_alloc(pool, baseline->checks.count, sizeof(unsigned)),
        .fresher = pool_alloc(pool, baseline->checks.count, sizeof(const Finding *)),
    };
    const bool is_approved = judge_approval(&hearing);
    const bool grants = judge_gate(&hearing, request->gate);
    const bool has_behaved = judge_conduct(&hearing);
    const bool is_backed = judge_stakes(&hearing);
    gather_grounds(&hearing);
    decision.rebuttals = rebuttals_find(pool, baseline, facts, &decision, hearing.pending);

    if (is_approved && grants && has_behaved && is_backed && decision.reasons.count == 0 &&
        decision.grounds.count > 0) {
        decision.verdict = VERDICT_GRANTED;
        decision.holds_bond = decision.stakes.bond.amount > 0 && !decision.stakes.covering &&
                              !stakes_lack_credit(&decision.stakes);
        return decision;
    }
    decision.override = standing_override(facts, &decision);
    if (decision.override)
        decision.verdict = VERDICT_OVERRIDDEN;
    return decision;
}
