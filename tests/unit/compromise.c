/* No entry of a compromised key helps a snapshot through a gate, whatever its type. */
#include "tests/unit/support.h"

#include "base/clock.h"
#include "gatekeeper/fact_gathering.h"
#include "gatekeeper/gate.h"
#include "gatekeeper/rule.h"

enum { STORIES = 400, START = 1000000000, DAY = 24 * 3600 };

#define CHANGE "change"

static Baseline baseline;
static Digest stolen;
static Digest sound;
static Digest snapshots[3]; /* the first is put to the gate */

typedef VEC(Entry) Entries;

static Digest named(const char *name) {
    return digest_of(name, strlen(name));
}

/* The policy has every setting that a row reads, each in some of the stories. */
static void make_baseline(void) {
    static ContractFile contract;
    static const char CHECK[] = "statement: s, run: r, strength: tested, files: []";
    put_project(
        "{version: 1, gates: {merge: {}}, pending: G2, risk: [{name: any}]}",
        pool_printf(pool, "checks: [{%s, id: V, covers: G1}]", CHECK),
        pool_printf(pool, "checks: [{%s, id: H, covers: G2, isolation: split, regression_for: I}]",
                    CHECK));
    ASSERT_OK(load_project(&baseline));
    contract.digest = named("contract");
    baseline.contract = &contract;
    stolen = named("stolen");
    sound = named("sound");
    for (size_t i = 0; i < LENGTH(snapshots); i++)
        snapshots[i] = named(pool_printf(pool, "snapshot %zu", i));
}

static void vary_policy(void) {
    Gate *gate = baseline.policy.gates.items;
    RiskClass *class = baseline.policy.risk.items;
    gate->selectors = words(one_in(8) ? "holdout" : "all");
    gate->max_attempts = 1;
    gate->approvals = one_in(10) ? 2 : 1;
    gate->require_regressions = one_in(2);
    gate->require_controls = one_in(10);
    gate->min_mutation_score = (Percentage){one_in(10), 50};
    class->signoff = one_in(10);
    class->bond = one_in(3) ? 10 : 0;
}

static json_t *verify_data(const Digest *snapshot, HiddenOutcome hidden, FilesOutcome files) {
    Verification run = {.snapshot = *snapshot,
                        .baseline = baseline.digest,
                        .change = CHANGE,
                        .hidden = hidden,
                        .guard = {baseline.contract->digest, files}};
    if (one_in(3))
        run.guard.base.commit = RANDOM_ITEM(snapshots);
    EACH (check, baseline.checks) {
        const bool fails = check->label.hidden && hidden == HIDDEN_FAILED;
        VEC_PUSH(pool, &run.findings,
                 (Finding){.check = check->label.id,
                           .check_digest = check->label.digest,
                           .result = fails ? RESULT_FAIL : RESULT_PASS,
                           .isolation = check->isolation,
                           .evidence = DIGEST_ZERO});
    }
    return verification_json(&run);
}

static json_t *violation_data(const Digest *snapshot) {
    static const char *const SCOPES[] = {"snapshot", "run", "change"};
    return json_build("{ss ss ss ss ss sb}", "change", CHANGE, "snapshot", snapshot->text, "scope",
                      RANDOM_ITEM(SCOPES), "clause", "clause", "message", "message", "blocking",
                      true);
}

static json_t *change_data(EntryType type, const Digest *snapshot, uint64_t run) {
    const Guard kept = {.contract = baseline.contract->digest, .files = FILES_KEPT};
    if (type == ENTRY_VIOLATION)
        return violation_data(snapshot);
    json_t *data = json_build("{ss ss}", "change", CHANGE, "snapshot", snapshot->text);
    if (type == ENTRY_FINISH)
        json_put(guard_put(data, &kept), "run", json_count(run));
    if (type == ENTRY_RESET) {
        json_put(data, "attempts", json_boolean(one_in(2)));
        json_put(guard_put(data, &kept), "violations", json_true());
    }
    return data;
}

/* The entries of extras are spelled out as SPEC.md has them, since the core has no code for them.
 */
static json_t *warrant_data(const Digest *snapshot) {
    return json_build("{ss ss s{ss si ss ss}}", "action", "merge", "snapshot", snapshot->text,
                      "bond", "builder", UNNAMED_BUILDER, "amount", 10, "probes", named("[]").text,
                      "until", clock_format(pool, START + DAY));
}

static json_t *mutation_data(const Digest *snapshot) {
    const int mutants = 4 + (int)random_below(2);
    return json_build("{ss ss si si si si sb ss}", "snapshot", snapshot->text, "baseline",
                      baseline.digest.text, "seed", 0, "possible", 0, "mutants", mutants, "killed",
                      (int)random_below(5), "whole", true, "details", DIGEST_ZERO.text);
}

static json_t *outcome_data(const Digest *snapshot) {
    const bool is_refuted = one_in(3);
    json_t *results = json_build("[{ss sb ss ss}]", "probe", "probe", "independent", true, "match",
                                 is_refuted ? "mismatch" : "match", "output", DIGEST_ZERO.text);
    return json_build("{si ss ss ss ss ss sn ss so ss sn sn}", "warrant", 0, "action", "merge",
                      "snapshot", snapshot->text, "baseline", baseline.digest.text, "probes",
                      named("[]").text, "builder", UNNAMED_BUILDER, "harness", "domain", "code",
                      "results", results, "verdict", is_refuted ? "refuted" : "warranted", "claim",
                      "incident");
}

/* Data that could matter to the gate; NULL for a type that no row reads. */
static json_t *random_data(EntryType type, uint64_t run) {
    const Digest snapshot = one_in(2) ? snapshots[0] : RANDOM_ITEM(snapshots);
    const Check *hidden = checks_find(&baseline.checks, "H");
    switch (type) {
    case ENTRY_APPROVE:
        return approval_json(
            &(Approval){.baseline = one_in(4) ? DIGEST_ZERO : baseline.digest, .note = ""});
    case ENTRY_VERIFY:
        return verify_data(&snapshot, one_in(3) ? HIDDEN_FAILED : HIDDEN_PASSED,
                           one_in(6) ? FILES_STRAYED : FILES_KEPT);
    case ENTRY_REOPEN:
        return reopening_json(&(Reopening){{0}, snapshot, "H", hidden->label.digest, "reason"});
    case ENTRY_REVOKE:
    case ENTRY_REINSTATE:
        return revocation_json(&(Revocation){{0}, 1, snapshot, "merge", "reason", {0}});
    case ENTRY_OVERRIDE:
        return override_json(&(Override){{0}, snapshot, "merge", START + DAY, "reason"});
    case ENTRY_DELIVER:
        return delivery_json("G2");
    case ENTRY_INCIDENT:
        return incident_json(&(Incident){.id = one_in(2) ? "I" : "J", .description = "text"});
    case ENTRY_CLOSE:
        return closing_json(&(Closing){.incident = "J", .reason = "reason"});
    case ENTRY_CONTROLS:
        return control_run_json(&(ControlRun){
            .baseline = baseline.digest, .is_sound = !one_in(3), .details = DIGEST_ZERO});
    case ENTRY_MUTATION:
        return mutation_data(&snapshot);
    case ENTRY_SIGNOFF:
        return signoff_json(&(Signoff){.snapshot = snapshot, .action = "merge"});
    case ENTRY_PIN:
        return pin_json(&(Pin){.snapshot = snapshot, .checkout.folder = "app"});
    case ENTRY_CREDIT:
        return json_build("{ss si}", "builder", UNNAMED_BUILDER, "amount", 10);
    case ENTRY_WARRANT:
    case ENTRY_DENIAL:
    case ENTRY_OVERRIDDEN:
        return warrant_data(&snapshot);
    case ENTRY_OUTCOME:
        return outcome_data(&snapshot);
    case ENTRY_REVOKE_KEY:
        return key_revocation_json(&(KeyRevocation){named("spare"), "spare", one_in(2), "reason"});
    case ENTRY_ATTEMPT:
    case ENTRY_BUILD:
    case ENTRY_FINISH:
    case ENTRY_RESET:
    case ENTRY_VIOLATION:
    case ENTRY_QUESTION:
        return change_data(type, &snapshot, run);
    default:
        return NULL;
    }
}

static void append(Entries *story, EntryType type, const Digest *key, json_t *data) {
    VEC_PUSH(pool, story,
             (Entry){.seq = story->count + 1,
                     .time = START,
                     .type = type,
                     .actor = "actor",
                     .key = *key,
                     .data = json_own(pool, data ? data : json_build("{}"))});
}

static void append_random(Entries *story, EntryType type, const Digest *key) {
    uint64_t run = 0;
    EACH (entry, *story)
        if (entry->type == ENTRY_BUILD)
            run = entry->seq;
    append(story, type, key, random_data(type, run));
}

/* An honest history, with entries of `type` by the stolen key in it. */
static Entries random_story(EntryType type) {
    Entries story = {0};
    append_random(&story, ENTRY_APPROVE, &sound);
    for (size_t left = 2 + random_below(10); left > 0; left--) {
        const bool is_stolen = one_in(4);
        append_random(&story, is_stolen ? type : (EntryType)random_below(ENTRY_TYPE_COUNT),
                      is_stolen ? &stolen : &sound);
    }
    append_random(&story, type, &stolen);
    append(&story, ENTRY_VERIFY, &sound, verify_data(&snapshots[0], HIDDEN_PASSED, FILES_KEPT));
    append(&story, ENTRY_REVOKE_KEY, &sound,
           key_revocation_json(&(KeyRevocation){stolen, "stolen", true, "reason"}));
    return story;
}

static Facts *gather(const Entries *story, bool has_stolen_entries) {
    Facts *facts = POOL_NEW(pool, Facts);
    *facts = (Facts){.snapshot = snapshots[0], .principals = 2};
    EACH (entry, *story)
        if (has_stolen_entries || !digest_equal(&entry->key, &stolen))
            ck_assert_msg(facts_add(pool, facts, entry), "%s", entry_type_name(entry->type));
    return facts;
}

static Verdict decide(const Facts *facts, Edition edition) {
    const Request request = {
        .edition = edition, .gate = baseline.policy.gates.items, .change = CHANGE, .now = START};
    return gate_decide(pool, &baseline, facts, &request).verdict;
}

/* In how many stories the stolen key's entries have helped. */
static int count_leniencies(EntryType type, Edition edition) {
    int lenient = 0;
    int granted = 0;
    make_baseline();
    random_seed((int)type);
    for (int i = 0; i < STORIES; i++) {
        vary_policy();
        const Entries story = random_story(type);
        Facts *facts = gather(&story, true);
        facts->uncompromised = gather(&story, false);
        const Verdict without = decide(facts->uncompromised, edition);
        lenient += decide(facts, edition) > without;
        granted += without == VERDICT_GRANTED;
    }
    /* Both verdicts must be common, or the count would show little. */
    ck_assert_int_gt(granted, STORIES / 20);
    ck_assert_int_lt(granted, STORIES - STORIES / 20);
    return lenient;
}

TEST_TIMES(void_entries_of_any_type_never_make_a_gate_more_lenient, ENTRY_TYPE_COUNT) {
    ck_assert_int_eq(count_leniencies((EntryType)row, EDITION_NEWEST), 0);
}

/* With the extra whose row was lenient. */
static const struct {
    EntryType type;
    ExtraId extra;
} ONCE_LENIENT[] = {
    {ENTRY_FINISH, EXTRA_CONTRACTS}, {ENTRY_DELIVER, EXTRA_NONE}, {ENTRY_WARRANT, EXTRA_OUTCOMES}};

/* This shows that the stories can find such a fault, and that old decisions keep their rules. */
TEST_EACH(the_first_edition_lets_some_void_entries_help, ONCE_LENIENT) {
    if (extra_is_built(ONCE_LENIENT[row].extra))
        ck_assert_int_gt(count_leniencies(ONCE_LENIENT[row].type, EDITION_1), 0);
}

TEST(the_stories_have_data_for_every_type_that_a_row_reads) {
    make_baseline();
    for (EntryType type = 0; type < ENTRY_TYPE_COUNT; type++) {
        if (!extra_is_built(entry_type_extra(type)))
            continue;
        const json_t *data = json_own(pool, random_data(type, 0));
        ck_assert_msg(facts_want(&(Facts){0}, type) == (data != NULL), "%s", entry_type_name(type));
    }
}

TEST(each_row_has_what_its_other_members_need) {
    for (const Rule *const *place = RULES; *place; place++) {
        const Rule *rule = *place;
        ck_assert_msg(rule->since >= EDITION_1 && rule->since <= EDITION_NEWEST, "row %td",
                      place - RULES);
        ck_assert_msg((rule->reads != 0) == (rule->follow != NULL), "row %td", place - RULES);
        ck_assert_msg((rule->reads != 0) == (rule->topic != 0), "row %td", place - RULES);
    }
}
