/* What holds of the gate for any baseline and any history. */
#include "tests/unit/support.h"

#include "gatekeeper/decision_entry.h"
#include "gatekeeper/gate.h"
#include "report/reasons.h"

enum { SEEDS = 4, WORLDS = 250, MOST_CHECKS = 5, GATES = 3 };

/* In the ID, statement and tag of every hidden check, and nowhere else. */
#define SECRET "secret"

typedef struct {
    Baseline baseline;
    Findings findings;
    Facts others; /* all but the checks' histories */
    VEC(Reopening) reopenings;
    Request request;
} World;

static const char *const PROMISES[] = {"G1", "G2", "G3"};
static const char *const INCIDENTS[] = {"I1", "I2"};

static Check random_check(size_t number) {
    const bool hidden = one_in(2);
    const char *id = pool_printf(pool, "%s%zu", hidden ? SECRET : "open", number);
    const size_t covered = 1 + random_below((1 << LENGTH(PROMISES)) - 1);
    Check check = {.label = {.id = id, .digest = digest_of(id, strlen(id)), .hidden = hidden},
                   .statement = pool_printf(pool, "Statement of %s.", id)};
    check.label.tags = words(hidden ? SECRET : "open");
    check.label.strength = one_in(8) ? (Strength)random_below(3) : STRENGTH_TESTED;
    check.label.network = one_in(8);
    check.isolation = one_in(3) ? ISOLATION_SHARED : ISOLATION_SPLIT;
    check.regression_for = words(one_in(3) ? RANDOM_ITEM(INCIDENTS) : "");
    for (size_t i = 0; i < LENGTH(PROMISES); i++)
        if (covered & (1U << i)) {
            VEC_PUSH(pool, &check.label.covers, PROMISES[i]);
            VEC_PUSH(pool, &check.promises, i);
        }
    return check;
}

static Gate random_gate(const Baseline *baseline) {
    const CheckLabel *label = &baseline->checks.items[random_below(baseline->checks.count)].label;
    const char *const selectors[] = {"all", visibility_name(label->hidden),
                                     pool_printf(pool, "id:%s", label->id),
                                     pool_printf(pool, "tag:%s", label->tags.items[0])};
    Gate gate = {.name = pool_printf(pool, "gate%zu", baseline->policy.gates.count),
                 .selectors = words(RANDOM_ITEM(selectors))};
    gate.min_strength = one_in(12) ? STRENGTH_PROVED : (Strength)random_below(2);
    gate.min_isolation = (Isolation)random_below(3);
    gate.cover_all_intent = one_in(5);
    gate.require_regressions = one_in(3);
    EACH (earlier, baseline->policy.gates)
        if (one_in(3))
            VEC_PUSH(pool, &gate.after, earlier->name);
    return gate;
}

static void add_finding(World *world, const Check *check, Result result, Cause cause) {
    const Finding finding = {.seq = 2 * (world->findings.count + 1),
                             .check = check->label.id,
                             .check_digest = check->label.digest,
                             .result = result,
                             .cause = cause,
                             .isolation = one_in(12) ? ISOLATION_NONE : check->isolation,
                             .evidence = DIGEST_ZERO};
    VEC_PUSH(pool, &world->findings, finding);
}

static void add_history(World *world, const Check *check) {
    if (one_in(8))
        add_finding(world, check, RESULT_FAIL, CAUSE_NONE);
    if (one_in(6))
        add_finding(world, check, RESULT_ERROR, (Cause)(1 + random_below(CAUSE_LOST)));
    if (one_in(3))
        VEC_PUSH(pool, &world->reopenings,
                 (Reopening){.stamp.seq = 2 * world->findings.count + 1,
                             .check = check->label.id,
                             .check_digest = check->label.digest});
    for (size_t passes = one_in(10) ? 0 : 1 + random_below(2); passes > 0; passes--)
        add_finding(world, check, RESULT_PASS, CAUSE_NONE);
}

static World random_world(void) {
    const Buf intent = buf_of(THREE_PROMISES);
    World world = {.baseline.digest = digest_of("baseline", 8)};
    Baseline *baseline = &world.baseline;
    ASSERT_OK(intent_parse(pool, "intent.md", &intent, &baseline->intent, why));
    for (size_t left = 1 + random_below(MOST_CHECKS); left > 0; left--)
        VEC_PUSH(pool, &baseline->checks, random_check(left));
    for (size_t i = 0; i < GATES; i++)
        VEC_PUSH(pool, &baseline->policy.gates, random_gate(baseline));
    baseline->policy.pending = words(one_in(2) ? RANDOM_ITEM(PROMISES) : "");
    EACH (check, baseline->checks)
        add_history(&world, check);
    const Approval approval = {.stamp = {.seq = 1, .by = "Zoe"},
                               .baseline = one_in(20) ? DIGEST_ZERO : baseline->digest};
    if (!one_in(20))
        approvals_add(pool, &world.others.approvals, &approval, 1);
    world.others.delivered = words(one_in(5) ? RANDOM_ITEM(PROMISES) : "");
    for (size_t i = 0; i < LENGTH(INCIDENTS); i++)
        if (one_in(4))
            VEC_PUSH(pool, &world.others.incidents,
                     (Incident){.id = INCIDENTS[i], .closing.stamp.seq = one_in(3)});
    world.request.gate = &baseline->policy.gates.items[random_below(GATES)];
    world.request.delivers = words(one_in(5) ? RANDOM_ITEM(PROMISES) : "");
    world.request.left_out = words(one_in(5) ? "venv" : "");
    return world;
}

/* As if the finding `without`, unless it is NULL, had never been recorded. */
static Decision decide(const World *world, const Finding *without) {
    Facts *facts = POOL_NEW(pool, Facts);
    Verification verification = {0};
    *facts = world->others;
    EACH (finding, world->findings)
        if (finding != without)
            VEC_PUSH(pool, &verification.findings, *finding);
    facts_add_verification(pool, facts, &verification);
    EACH (reopening, world->reopenings)
        facts_add_reopening(pool, facts, reopening);
    return gate_decide(pool, &world->baseline, facts, &world->request);
}

typedef void Property(World *world, const Decision *decision);

/* Both verdicts must be common among the worlds, or a property would show little. */
static void assert_always(Property *property, int seed) {
    int granted = 0;
    random_seed(seed);
    for (int i = 0; i < WORLDS; i++) {
        World world = random_world();
        const Decision decision = decide(&world, NULL);
        granted += decision.verdict == VERDICT_GRANTED;
        property(&world, &decision);
        pool_release(pool);
    }
    ck_assert_int_gt(granted, WORLDS / 8);
    ck_assert_int_lt(granted, WORLDS - WORLDS / 8);
}

#define PROPERTY(name)                                                                             \
    static Property holds_##name;                                                                  \
    TEST_TIMES(name, SEEDS) {                                                                      \
        assert_always(holds_##name, row);                                                          \
    }                                                                                              \
    static void holds_##name(__attribute__((unused)) World *world, const Decision *decision)

PROPERTY(removing_a_pass_never_turns_a_denial_into_a_warrant) {
    EACH (finding, world->findings)
        if (decision->verdict == VERDICT_DENIED && finding->result == RESULT_PASS)
            ck_assert_int_eq(decide(world, finding).verdict, VERDICT_DENIED);
}

PROPERTY(adding_a_failure_never_earns_a_warrant_and_always_denies_where_it_binds) {
    const Checks *checks = &world->baseline.checks;
    const Check *check = &checks->items[random_below(checks->count)];
    const bool hit_limit = one_in(2);
    Verdict expected = decision->verdict;
    EACH (binding, decision->binding)
        if (*binding == check)
            expected = VERDICT_DENIED;
    add_finding(world, check, hit_limit ? RESULT_ERROR : RESULT_FAIL,
                hit_limit ? CAUSE_MEMORY : CAUSE_NONE);
    ck_assert_int_eq(decide(world, NULL).verdict, expected);
    add_finding(world, check, RESULT_PASS, CAUSE_NONE);
    if (decision->verdict == VERDICT_GRANTED)
        ck_assert_int_eq(decide(world, NULL).verdict, expected);
}

PROPERTY(a_warrant_has_no_reasons_and_a_denial_has_some) {
    ck_assert_int_eq(decision->verdict == VERDICT_GRANTED, decision->reasons.count == 0);
    const WordedReasons told =
        reasons_for_builder(pool, &world->baseline.intent, &decision->reasons);
    ck_assert_int_eq(decision->verdict == VERDICT_GRANTED, told.count == 0);
}

PROPERTY(a_warrant_has_an_approval_and_a_pass_for_every_check_that_binds) {
    if (decision->verdict != VERDICT_GRANTED)
        return;
    ck_assert(decision->backing && decision->grounds.count > 0);
    ck_assert_uint_eq(decision->grounds.count, decision->binding.count);
    EACH (ground, decision->grounds) {
        ck_assert_int_eq(ground->pass->result, RESULT_PASS);
        ck_assert(digest_equal(&ground->pass->check_digest, &ground->check->label.digest));
    }
}

PROPERTY(a_warrant_means_that_each_earlier_gate_grants_too) {
    const Strings after = world->request.gate->after;
    EACH (name, after) {
        world->request.gate = policy_gate(&world->baseline.policy, *name);
        if (decision->verdict == VERDICT_GRANTED && world->request.delivers.count == 0)
            ck_assert_int_eq(decide(world, NULL).verdict, VERDICT_GRANTED);
    }
}

PROPERTY(the_same_facts_give_the_same_decision_to_the_byte_at_any_time) {
    world->request.now += 1000000;
    const Decision again = decide(world, NULL);
    ck_assert_int_eq(again.verdict, decision->verdict);
    ck_assert_str_eq(json_canonical(pool, decision_json(&again)).data,
                     json_canonical(pool, decision_json(decision)).data);
}

static bool tells_a_secret(WordedReasons notes) {
    return strstr(json_canonical(pool, reasons_view_json(&notes)).data, SECRET) != NULL;
}

PROPERTY(only_the_principals_notes_name_a_hidden_check) {
    const Reasons *const lists[] = {&decision->reasons, &decision->rebuttals};
    for (size_t i = 0; i < LENGTH(lists); i++) {
        bool concerns_hidden = false;
        EACH (reason, *lists[i])
            concerns_hidden |= reason->check && reason->check->label.hidden;
        ck_assert_int_eq(tells_a_secret(reasons_for_principal(pool, lists[i])), concerns_hidden);
        ck_assert(!tells_a_secret(reasons_for_builder(pool, &world->baseline.intent, lists[i])));
    }
}
