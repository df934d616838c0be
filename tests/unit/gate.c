/* The gate, case by case: every reason, every rebuttal, and what a principal can do about them. */
#include "tests/unit/support.h"

#include "gatekeeper/decision_entry.h"
#include "gatekeeper/fact_gathering.h"
#include "gatekeeper/gate.h"
#include "gatekeeper/rule.h"
#include "report/reasons.h"

enum { NOW = 1000 };

static Baseline baseline;
static Facts facts;
static Request request;
static Decision decision;
static uint64_t seq;

/* The gate merge has the settings `gate`. The visible V covers G1; the hidden, split H covers G1
 * and G2; the hidden, split N covers G3. The other members add YAML to the gates, to the policy
 * and to single checks. */
typedef struct {
    const char *gate;
    const char *more_gates;
    const char *policy;
    const char *v;
    const char *h;
    const char *n;
} Setup;

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static void approve(Setup setup) {
    static const char DEFAULTS[] = "<<: {statement: s, run: r, strength: tested, files: []";
    put_project(
        pool_printf(pool, "{version: 1, gates: {merge: {%s}, %s}, %s}", or_empty(setup.gate),
                    or_empty(setup.more_gates), or_empty(setup.policy)),
        pool_printf(pool, "checks: [{%s}, id: V, covers: G1, %s}]", DEFAULTS, or_empty(setup.v)),
        pool_printf(pool,
                    "defaults: {isolation: split}\n"
                    "checks: [{%s}, id: H, covers: [G1, G2], %s}, {%s}, id: N, covers: G3, %s}]",
                    DEFAULTS, or_empty(setup.h), DEFAULTS, or_empty(setup.n)));
    ASSERT_OK(load_project(&baseline));
    facts.snapshot = digest_of("snapshot", 8);
    approvals_add(pool, &facts.approvals,
                  &(Approval){.stamp = {.seq = ++seq, .by = "Zoe"}, .baseline = baseline.digest},
                  1);
    request = (Request){.gate = policy_gate(&baseline.policy, "merge"), .now = NOW};
}

static const struct {
    const char *name;
    Result result;
    Cause cause;
} OUTCOMES[] = {{"pass", RESULT_PASS, CAUSE_NONE},        {"fail", RESULT_FAIL, CAUSE_NONE},
                {"timeout", RESULT_ERROR, CAUSE_TIMEOUT}, {"lost", RESULT_ERROR, CAUSE_LOST},
                {"no-cell", RESULT_ERROR, CAUSE_SANDBOX}, {"no-start", RESULT_ERROR, CAUSE_START}};

static void record_run(const Check *check, const Strings *event, Digest snapshot) {
    Verification verification = {.snapshot = snapshot, .baseline = baseline.digest};
    Finding finding = {.seq = seq,
                       .check = check->label.id,
                       .check_digest = check->label.digest,
                       .result = RESULT_PASS,
                       .isolation = strings_has(event, "bare") ? ISOLATION_NONE : check->isolation};
    for (size_t i = 0; i < LENGTH(OUTCOMES); i++)
        if (strings_has(event, OUTCOMES[i].name)) {
            finding.result = OUTCOMES[i].result;
            finding.cause = OUTCOMES[i].cause;
        }
    VEC_PUSH(pool, &verification.findings, finding);
    facts_add_verification(pool, &facts, &verification);
}

/* Each word is a ledger entry. A check's ID alone is a pass; after colons come another outcome,
 * "reopen", "bare" for no sandbox, or "elsewhere" for another snapshot. Any other ID is a promise
 * to "deliver", or an incident that is "open" or "closed". */
static void record(const char *story) {
    const Strings events = words(story);
    EACH (text, events) {
        const Strings event = strings_split(pool, *text, ':');
        const char *id = event.items[0];
        const Check *check = checks_find(&baseline.checks, id);
        const Digest snapshot = strings_has(&event, "elsewhere") ? DIGEST_ZERO : facts.snapshot;
        const Stamp stamp = {.seq = ++seq, .by = "Zoe"};
        if (strings_has(&event, "deliver"))
            VEC_PUSH(pool, &facts.delivered, id);
        else if (!check)
            VEC_PUSH(pool, &facts.incidents,
                     (Incident){stamp, id, .closing.stamp.seq = strings_has(&event, "closed")});
        else if (strings_has(&event, "reopen"))
            facts_add_reopening(pool, &facts,
                                &(Reopening){stamp, snapshot, id, check->label.digest, "slow"});
        else
            record_run(check, &event, snapshot);
    }
}

static Verdict decide(void) {
    decision = gate_decide(pool, &baseline, &facts, &request);
    return decision.verdict;
}

/* Each note's code, and what it is about. */
static const char *summary(WordedReasons notes) {
    Strings parts = {0};
    EACH (note, notes) {
        const char *subject = note->check                ? note->check
                              : note->incident           ? note->incident
                              : note->promises.count > 0 ? strings_join(pool, &note->promises, ",")
                                                         : or_empty(note->gate);
        VEC_PUSH(pool, &parts, pool_printf(pool, "%s(%s)", note->code, subject));
    }
    return strings_join(pool, &parts, " ");
}

static const char *reasons(void) {
    (void)decide();
    return summary(reasons_for_principal(pool, &decision.reasons));
}

typedef struct {
    Setup setup;
    const char *story;
    const char *expected;
} DecisionCase;

static void play(const DecisionCase *played) {
    approve(played->setup);
    record(played->story);
}

static const DecisionCase DENIED[] = {
    {{0}, "", "no_evidence(V) no_evidence(H) no_evidence(N)"},
    {{0}, "V H N:elsewhere", "no_evidence(N)"},
    {{0}, "V:fail H:timeout N:no-cell", "check_failed(V) check_error(H) check_error(N)"},
    {{0}, "V:fail V H H:fail N", "flaky(V) flaky(H)"},
    {{0}, "V:timeout V H:lost H N:fail:bare N", "flaky(V) flaky(H) flaky(N)"},
    {{0}, "V H N:fail N:reopen", "no_evidence(N)"},
    {{0}, "V H N:fail N:reopen N:fail N", "flaky(N)"},
    {{0}, "V H N:fail N H:reopen N:reopen:elsewhere", "flaky(N)"},
    {{0}, "V:bare H N", "weak_isolation(V)"},
    {{.gate = "min_isolation: split", .h = "isolation: shared"}, "V H N", "weak_isolation(H)"},
    {{.gate = "min_isolation: split"}, "V:bare H N", "weak_isolation(V)"},
    {{.n = "strength: judged"}, "V H N:fail", "check_failed(N) weak_strength(N)"},
    {{.gate = "min_strength: proved", .h = "strength: proved"},
     "V H N",
     "weak_strength(V) weak_strength(N)"},
    {{.gate = "checks: public, cover_all_intent: true"}, "V H N", "uncovered(G2,G3)"},
    {{.policy = "pending: [G1, G2, G3]"}, "V H N", "no_checks(merge)"},
    {{.policy = "pending: G2"}, "V H:fail N", "check_failed(H)"},
    {{.policy = "pending: G3"}, "V H N:fail G3:deliver", "check_failed(N)"},
    {{.gate = "require_regressions: true"}, "V H N I1:open I2:closed", "incident_open(I1)"},
    {{.gate = "checks: public, require_regressions: true", .n = "regression_for: I1"},
     "V N:fail I1:open",
     "check_failed(N)"},
    {{.gate = "checks: public, after: a", .more_gates = "a: {after: b, checks: public}, b: {}"},
     "V H N:fail",
     "check_failed(N) prior_gate(b) prior_gate(a)"},
    {{.gate = "after: [a, b]", .more_gates = "a: {}, b: {after: a}"},
     "V H N:fail",
     "check_failed(N) prior_gate(a) prior_gate(b)"},
};

TEST_EACH(a_denial_lists_each_of_its_reasons_once, DENIED) {
    play(&DENIED[row]);
    ck_assert_str_eq(reasons(), DENIED[row].expected);
    ck_assert_int_eq(decision.verdict, VERDICT_DENIED);
    ck_assert_int_eq(decision_entry_type(&decision), ENTRY_DENIAL);
}

static const DecisionCase GRANTED[] = {
    {{0}, "V H N", ""},
    {{0}, "V H N N:fail:elsewhere", ""},
    {{0}, "V H N N:bare", ""},
    {{0}, "V H:no-start H N N:no-cell", "earlier_error(H) earlier_error(N)"},
    {{0}, "V H N:timeout N:reopen N", "reopened(N)"},
    {{0}, "V H N I1:open I2:closed", "incident_unguarded(I1)"},
    {{.gate = "min_isolation: split, cover_all_intent: true"}, "V H N", ""},
    {{.gate = "min_isolation: none"}, "V:bare H N", "unsandboxed(V)"},
    {{.gate = "min_strength: judged", .h = "strength: judged"}, "V H N", "judged_only(G2)"},
    {{.gate = "checks: public"}, "V H:fail", "unchecked(G2,G3) visible_only(G1) shared_only(G1)"},
    {{.gate = "checks: ['tag:t', 'id:N']", .h = "tags: t"}, "V:fail H N", ""},
    {{.n = "isolation: shared"}, "V H N", "shared_only(G3)"},
    {{.n = "network: true"}, "V H N", "network(N)"},
    {{.gate = "cover_all_intent: true", .policy = "pending: G3"}, "V H N:fail", "pending(G3)"},
    {{.policy = "pending: G3"}, "V H N G3:deliver", ""},
    {{.gate = "require_regressions: true", .n = "regression_for: I1"}, "V H N I1:open", ""},
    {{.gate = "checks: public, after: a", .more_gates = "a: {checks: holdout}"}, "V H N", ""},
};

TEST_EACH(a_warrant_names_its_limits, GRANTED) {
    play(&GRANTED[row]);
    ck_assert_str_eq(reasons(), "");
    ck_assert_int_eq(decision.verdict, VERDICT_GRANTED);
    ck_assert_int_eq(decision_entry_type(&decision), ENTRY_WARRANT);
    ck_assert_str_eq(summary(reasons_for_principal(pool, &decision.rebuttals)),
                     GRANTED[row].expected);
}

TEST(a_warrant_rests_on_the_approval_and_is_as_strong_as_its_weakest_ground) {
    play(&(DecisionCase){{.v = "strength: proved", .n = "strength: proved"}, "V H N", ""});
    ck_assert_int_eq(decide(), VERDICT_GRANTED);
    ck_assert_mem_eq(decision.backing, &facts.approvals, sizeof facts.approvals);
    ck_assert_uint_eq(decision.grounds.count, 3);
    ck_assert_int_eq(decision.qualifier, STRENGTH_TESTED);
}

TEST(passing_checks_earn_nothing_without_an_approval_of_this_baseline) {
    play(&GRANTED[0]);
    facts.approvals.latest.baseline = DIGEST_ZERO;
    ck_assert_str_eq(reasons(), "baseline_changed()");
    ck_assert(decision.verdict == VERDICT_DENIED && !decision.backing);
    facts.approvals = (Approvals){0};
    ck_assert_str_eq(reasons(), "not_approved()");
    ck_assert_int_eq(decision.verdict, VERDICT_DENIED);
}

TEST(a_changed_check_needs_new_evidence_and_the_others_do_not) {
    play(&GRANTED[0]);
    approve((Setup){.h = "timeout: 5"});
    ck_assert_str_eq(reasons(), "no_evidence(H)");
}

TEST(delivering_binds_a_pending_promises_checks) {
    play(&(DecisionCase){{.policy = "pending: G3"}, "V H", ""});
    ck_assert_int_eq(decide(), VERDICT_GRANTED);
    request.delivers = words("G3");
    ck_assert_str_eq(reasons(), "no_evidence(N)");
    record("N");
    ck_assert_int_eq(decide(), VERDICT_GRANTED);
}

TEST(a_promise_cannot_be_delivered_through_a_gate_that_does_not_check_it) {
    play(&(DecisionCase){{.gate = "checks: public", .policy = "pending: G3"}, "V H N", ""});
    request.delivers = words("G3");
    ck_assert_str_eq(reasons(), "uncovered(G3)");
}

TEST(paths_left_out_are_counted_and_the_first_are_named) {
    play(&GRANTED[0]);
    request.left_out = words(repeated("caf\xe9 ", 25));
    ck_assert_int_eq(decide(), VERDICT_GRANTED);
    const char *recorded = json_canonical(pool, decision_json(&decision)).data;
    ASSERT_HAS(recorded, "{\"code\":\"left_out\",\"count\":25,\"paths\":[\"caf%E9\",");
    const json_t *rebuttal = json_array_get(json_own(pool, reasons_json(&decision.rebuttals)), 0);
    ck_assert_uint_eq(json_array_size(json_object_get(rebuttal, "paths")), 20);
}

static void override(const char *action, Digest snapshot, int64_t until) {
    const Entry entry = {
        .seq = ++seq,
        .time = NOW,
        .type = ENTRY_OVERRIDE,
        .actor = "Zoe",
        .data =
            json_own(pool, override_json(&(Override){{0}, snapshot, action, until, "rollback"}))};
    ck_assert(facts_add(pool, &facts, &entry));
}

static const struct {
    int64_t now;
    Verdict verdict;
} MOMENTS[] = {{NOW - 1, VERDICT_DENIED},
               {NOW, VERDICT_OVERRIDDEN},
               {NOW + 59, VERDICT_OVERRIDDEN},
               {NOW + 60, VERDICT_DENIED}};

TEST_EACH(an_override_holds_for_its_while_and_hides_no_reason, MOMENTS) {
    play(&(DecisionCase){{0}, "V H N:fail", ""});
    override("merge", facts.snapshot, NOW + 60);
    request.now = MOMENTS[row].now;
    ck_assert_str_eq(reasons(), "check_failed(N)");
    ck_assert_int_eq(decision.verdict, MOMENTS[row].verdict);
    ck_assert_int_ne(decision_entry_type(&decision), ENTRY_WARRANT);
}

TEST(an_override_reaches_no_other_snapshot_and_no_later_gate) {
    play(&(DecisionCase){
        {.gate = "checks: public, after: a", .more_gates = "a: {}"}, "V H N:fail", ""});
    override("merge", DIGEST_ZERO, NOW + 60);
    override("a", facts.snapshot, NOW + 60);
    ck_assert_int_eq(decide(), VERDICT_DENIED);
}

TEST(a_shorter_override_ends_a_longer) {
    approve((Setup){0});
    override("merge", facts.snapshot, NOW + 60);
    override("merge", facts.snapshot, NOW + 1);
    request.now = NOW + 1;
    ck_assert_int_eq(decide(), VERDICT_DENIED);
}

TEST(an_earned_warrant_needs_no_override) {
    play(&GRANTED[0]);
    override("merge", facts.snapshot, NOW + 60);
    ck_assert(decide() == VERDICT_GRANTED && !decision.override);
}

static const DecisionCase TOLD[] = {
    {{0}, "V:fail H:fail N", "check_failed(V) promises_unmet(G1,G2)"},
    {{0}, "V H:timeout N:fail N", "promises_unmet(G1,G2,G3)"},
    {{0}, "V", "no_evidence()"},
    {{.h = "strength: judged"}, "V H N", "ask_principal()"},
};

TEST_EACH(a_builder_learns_of_hidden_checks_only_which_promises_are_unmet, TOLD) {
    play(&TOLD[row]);
    ck_assert_int_eq(decide(), VERDICT_DENIED);
    ck_assert_str_eq(summary(reasons_for_builder(pool, &baseline.intent, &decision.reasons)),
                     TOLD[row].expected);
}

TEST(a_builder_is_not_told_that_a_check_which_got_no_cell_found_a_promise_unmet) {
    play(&(DecisionCase){{0}, "V H N:no-cell", ""});
    ck_assert_int_eq(decide(), VERDICT_DENIED);
    ck_assert_int_eq(standing_of_promises(pool, &baseline, &facts)[2].state, PROMISE_UNCHECKED);
    const char *told = summary(reasons_for_builder(pool, &baseline.intent, &decision.reasons));
    ck_assert_msg(*told && !strstr(told, "promises_unmet"), "told: %s", told);
}

TEST(a_promise_is_kept_only_if_all_its_checks_passed) {
    play(&(DecisionCase){{0}, "H N:fail N", ""});
    const PromiseStanding *promises = standing_of_promises(pool, &baseline, &facts);
    ck_assert_int_eq(promises[0].state, PROMISE_UNCHECKED);
    ck_assert_int_eq(promises[1].state, PROMISE_KEPT);
    ck_assert_int_eq(promises[2].state, PROMISE_BROKEN);
}

/* An audit derives a released edition's decisions again, so a rule that joined it would make honest
 * warrants look false. Give a new rule a later `since`. */
TEST(no_rule_joins_the_first_edition) {
    size_t count = 0;
    for (const Rule *const *rule = RULES; *rule; rule++)
        count += (*rule)->judge && (*rule)->since <= EDITION_1;
    EACH_EXTRA (extra)
        count -= extra_get(extra)->rule != NULL;
    ck_assert_uint_eq(count, 11);
}
