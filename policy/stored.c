#include "policy/stored.h"

#include "policy/baseline_digest.h"
#include "policy/check_json.h"
#include "policy/cwd.h"
#include "policy/extra_keys.h"
#include "policy/json_decode.h"

static const StoredMember LIMITS[] = {{"memory", decode_count, AT(Limits, memory)},
                                      {"processes", decode_count, AT(Limits, processes)},
                                      {"disk", decode_count, AT(Limits, disk)},
                                      {"output", decode_count, AT(Limits, output), .most = GIB},
                                      {0}};

static bool decode_inputs(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    Step *step = slot;
    step->has_inputs = true;
    return decode_texts(pool, member, value, &step->inputs);
}

static bool decode_step_cwd(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    (void)member;
    return cwd_parse(pool, json_string_value(value), slot);
}

static const StoredMember STEP[] = {
    {"run", decode_texts, AT(Step, command)},
    {"inputs", decode_inputs, .offset = 0},
    {"network", decode_flag, AT(Step, network)},
    {"timeout", decode_count, AT(Step, timeout), .most = MOST_SECONDS},
    {"secrets", decode_texts, AT(Step, secrets)},
    {"env", decode_texts, AT(Step, env)},
    {"cwd", decode_step_cwd, AT(Step, subfolder)},
    {0}};

static const StoredMember SANDBOX[] = {
    {"mounts", decode_texts, AT(SandboxPolicy, mounts)},
    {"path", decode_texts, AT(SandboxPolicy, path)},
    {"env", decode_texts, AT(SandboxPolicy, env)},
    {"limits", decode_object, AT(SandboxPolicy, limits), .members = LIMITS},
    {"copy", decode_flag, AT(SandboxPolicy, copy)},
    {0}};

static bool decode_network(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    BuilderPolicy *builder = slot;
    builder->has_network = json_is_true(value);
    if (builder->has_network)
        return true;
    return decode_texts(pool, member, value, &builder->hosts);
}

static bool decode_builder(Pool *pool, const StoredMember *member, json_t *value, void *builder) {
    static const StoredMember BUILDER[] = {
        {"variables", decode_texts, AT(BuilderPolicy, variables)},
        {"env", decode_texts, AT(BuilderPolicy, env)},
        {"mounts", decode_texts, AT(BuilderPolicy, mounts)},
        {"writable", decode_texts, AT(BuilderPolicy, writable)},
        {"path", decode_texts, AT(BuilderPolicy, path)},
        {"network", decode_network, .offset = 0},
        {"limits", decode_object, AT(BuilderPolicy, limits), .members = LIMITS},
        {"contract", decode_text, AT(BuilderPolicy, contract)},
        {0}};
    (void)member;
    ((BuilderPolicy *)builder)->is_given = true;
    return decode_members(pool, value, BUILDER, builder);
}

static const StoredMember CONTROL[] = {{"workspace", decode_text, AT(Control, workspace)},
                                       {"breaks", decode_texts, AT(Control, breaks)},
                                       {0}};

static const StoredMember RISK_CLASS[] = {
    {"name", decode_name, AT(RiskClass, name)},
    {"paths", decode_texts, AT(RiskClass, paths)},
    {"checks", decode_texts, AT(RiskClass, selectors)},
    {"signoff", decode_flag, AT(RiskClass, signoff)},
    {"bond", decode_count, AT(RiskClass, bond), .most = MOST_AMOUNT},
    {"expiry", decode_count, AT(RiskClass, expiry), .most = MOST_SECONDS},
    {0}};

static bool decode_percentage(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    Percentage *percentage = slot;
    percentage->is_given = true;
    return decode_count(pool, member, value, &percentage->value);
}

static const char *const NO_LIMIT[] = {"none", NULL};

static const StoredMember GATE[] = {
    {"checks", decode_texts, AT(Gate, selectors)},
    {"min_strength", decode_term, AT(Gate, min_strength), .names = STRENGTH_NAMES},
    {"min_isolation", decode_term, AT(Gate, min_isolation), .names = ISOLATION_NAMES},
    {"cover_all_intent", decode_flag, AT(Gate, cover_all_intent)},
    {"after", decode_texts, AT(Gate, after)},
    {"require_regressions", decode_flag, AT(Gate, require_regressions)},
    {"approvals", decode_count, AT(Gate, approvals)},
    {"max_age", decode_count, AT(Gate, max_age), .most = MOST_SECONDS},
    {"max_attempts", decode_count, AT(Gate, max_attempts), .names = NO_LIMIT},
    {"require_controls", decode_flag, AT(Gate, require_controls)},
    {"min_mutation_score", decode_percentage, AT(Gate, min_mutation_score)},
    {0}};

static bool decode_gates(Pool *pool, const StoredMember *member, json_t *value, void *gates) {
    (void)member;
    if (json_object_size(value) > POLICY_MOST_GATES)
        return false;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        Gate gate = {.name = pool_printf(pool, "%s", json_object_iter_key(at)), .approvals = 1};
        if (!is_identifier(gate.name))
            return false;
        if (!decode_members(pool, json_object_iter_value(at), GATE, &gate))
            return false;
        VEC_PUSH(pool, (Gates *)gates, gate);
    }
    return true;
}

static const StoredMember PROJECT[] = {{"name", decode_text, AT(Policy, name)},
                                       {"domain", decode_text, AT(Policy, domain)},
                                       {"intent", decode_text, AT(Policy, intent)},
                                       {"workspace", decode_text, AT(Policy, workspace)},
                                       {"ledger", decode_text, AT(Policy, ledger)},
                                       {"remote", decode_text, AT(Policy, remote)},
                                       {0}};

static const StoredMember FOLDERS[] = {{"public", decode_text, AT(Policy, public_folder)},
                                       {"holdout", decode_text, AT(Policy, holdout_folder)},
                                       {0}};

static const StoredMember SNAPSHOT[] = {{"exclude", decode_texts, AT(Policy, exclude)},
                                        {"keep_tracked", decode_flag, AT(Policy, keeps_tracked)},
                                        {"generated", decode_texts, AT(Policy, sandbox.generated)},
                                        {0}};

static const StoredMember POLICY[] = {
    {"project", decode_object, .members = PROJECT},
    {"checks", decode_object, .members = FOLDERS},
    {"snapshot", decode_object, .members = SNAPSHOT},
    {"pinned", decode_texts, AT(Policy, pinned)},
    {"sandbox", decode_object, AT(Policy, sandbox), .members = SANDBOX},
    {"setup", decode_list, AT(Policy, sandbox.setup), LIST_OF(Step, STEP),
     .most = SETUP_MOST_STEPS},
    {"builder", decode_builder, AT(Policy, builder)},
    {"controls", decode_list, AT(Policy, controls), LIST_OF(Control, CONTROL)},
    {"risk", decode_list, AT(Policy, risk), LIST_OF(RiskClass, RISK_CLASS)},
    {"pending", decode_texts, AT(Policy, pending)},
    {"gates", decode_gates, AT(Policy, gates)},
    {0}};

static const StoredMember SERVICE[] = {
    {"run", decode_texts, AT(Service, run)},
    {"ready", decode_texts, AT(Service, ready)},
    {"timeout", decode_count, AT(Service, timeout), .most = MOST_SECONDS},
    {0}};

static bool decode_cwd(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    Check *check = slot;
    const char *text = json_string_value(value);
    (void)member;
    check->in_workspace = cwd_parse(pool, text, &check->subfolder);
    return check->in_workspace || (text && same(text, "check"));
}

static const char *const VISIBILITIES[] = {"public", "holdout", NULL};
static const char *const ANY_NUMBER[] = {"any", NULL};

/* Of a check's definition, and of its summary in a baseline. */
static const StoredMember CHECK[] = {
    {"id", decode_name, AT(Check, label.id)},
    {"digest", decode_digest, AT(Check, label.digest)},
    {"visibility", decode_either, AT(Check, label.hidden), .names = VISIBILITIES},
    {"covers", decode_texts, AT(Check, label.covers)},
    {"statement", decode_text, AT(Check, statement)},
    {"run", decode_texts, AT(Check, command)},
    {"tests", decode_term, AT(Check, runner), .names = RUNNER_NAMES},
    {"args", decode_texts, AT(Check, args)},
    {"imports", decode_texts, AT(Check, imports)},
    {"bridge", decode_flag, AT(Check, has_imports)},
    {"cases", decode_texts, AT(Check, own_cases)},
    {"other_cases", decode_texts, AT(Check, other_cases)},
    {"strength", decode_term, AT(Check, label.strength), .names = STRENGTH_NAMES},
    {"isolation", decode_term, AT(Check, isolation), .names = ISOLATION_NAMES},
    {"cwd", decode_cwd, .offset = 0},
    {"timeout", decode_count, AT(Check, limits.timeout), .most = MOST_SECONDS},
    {"network", decode_flag, AT(Check, label.network)},
    {"tags", decode_texts, AT(Check, label.tags)},
    {"regression_for", decode_texts, AT(Check, regression_for)},
    {"limits", decode_object, AT(Check, limits), .members = LIMITS},
    {"env", decode_texts, AT(Check, env)},
    {"services", decode_list, AT(Check, services), LIST_OF(Service, SERVICE)},
    {"secrets", decode_texts, AT(Check, secrets)},
    {"report", decode_term, AT(Check, report), .names = CASES_FORMAT_NAMES},
    {"min_tests", decode_count, AT(Check, min_tests), .names = ANY_NUMBER},
    {"trials", decode_count, AT(Check, trials), .most = CHECK_MOST_TRIALS},
    {"pass_at_least", decode_count, AT(Check, pass_at_least), .most = CHECK_MOST_TRIALS},
    {"salt", decode_text, AT(Check, salt)},
    {"passes_on_empty", decode_flag, AT(Check, passes_on_empty)},
    {0}};

static bool refuse_stored(const char *what, Error *error) {
    return FAIL(error, "the stored %s is malformed, or from a newer warrant", what);
}

/* The baseline's list of IDs says which promises there are, and the text is read only for their
 * words. So a change to how we read Markdown can never change an old decision. */
static bool read_intent(Pool *pool, const json_t *summary, const Buf *text, Intent *intent) {
    const Intent worded = intent_read_stored(pool, text);
    Strings ids = {0};
    if (!json_get_strings(pool, summary, "promises", &ids))
        return false;
    *intent = (Intent){.text = *text, .digest = digest_of(text->data, text->size)};
    EACH (id, ids) {
        const Promise *promise = intent_find(&worded, *id);
        const Promise wordless = {.id = *id, .text = "", .section = ""};
        VEC_PUSH(pool, &intent->promises, promise ? *promise : wordless);
    }
    EACH (promise, intent->promises)
        map_put(pool, &intent->by_id, promise->id, promise);

    /* No ID may be listed twice. */
    return intent->by_id.count == ids.count;
}

static bool are_promises(const Intent *intent, const Strings *ids) {
    EACH (id, *ids)
        if (!intent_find(intent, *id))
            return false;
    return true;
}

/* Whether the policy has every member that other code uses without a test for NULL, and each name
 * under `after` is a gate. */
static bool is_whole_policy(const Policy *policy) {
    bool is_whole = policy->intent && policy->ledger;
    is_whole &= policy->public_folder && policy->holdout_folder;
    EACH (step, policy->sandbox.setup)
        is_whole &= step->command.count > 0;
    EACH (control, policy->controls)
        is_whole &= control->workspace != NULL;
    EACH (class, policy->risk)
        is_whole &= class->name != NULL;
    EACH (gate, policy->gates)
        EACH (name, gate->after)
            is_whole &= policy_gate(policy, *name) != NULL;
    return is_whole;
}

static bool decode_check(Pool *pool, json_t *value, const Intent *intent, Check *check) {
    check->trials = 1;
    check->pass_at_least = 1;
    check->min_tests = 1;
    if (!decode_members(pool, value, CHECK, check))
        return false;
    if (!check->label.id)
        return false;
    if (check->pass_at_least == 0 || check->pass_at_least > check->trials)
        return false;
    /* No check asks to run without a cell: only --no-sandbox does. */
    if (check->isolation == ISOLATION_NONE || !are_promises(intent, &check->label.covers))
        return false;
    EACH (id, check->label.covers)
        VEC_PUSH(pool, &check->promises,
                 (size_t)(intent_find(intent, *id) - intent->promises.items));
    return true;
}

static bool decode_checks(Pool *pool, const json_t *summaries, Baseline *baseline) {
    if (json_array_size(summaries) > CHECKS_MOST)
        return false;
    for (size_t i = 0; i < json_array_size(summaries); i++) {
        Check check = {0};
        if (!decode_check(pool, json_array_get(summaries, i), &baseline->intent, &check))
            return false;
        VEC_PUSH(pool, &baseline->checks, check);
    }
    return true;
}

bool stored_baseline(Pool *pool, json_t *summary, json_t *policy, const Buf *intent,
                     Baseline *baseline, Error *error) {
    const Digest digest = json_digest(json_incref(summary));
    ContractFile *contract = POOL_NEW(pool, ContractFile);
    *baseline = (Baseline){.policy.file = "the stored policy"};
    if (json_get_digest(summary, "contract", &contract->digest))
        baseline->contract = contract;
    if (!read_intent(pool, summary, intent, &baseline->intent))
        return refuse_stored("baseline", error);
    if (!decode_checks(pool, json_object_get(summary, "checks"), baseline))
        return refuse_stored("baseline", error);
    if (!decode_members(pool, policy, POLICY, &baseline->policy))
        return refuse_stored("policy", error);
    if (!extra_keys_require_stored(policy, error))
        return false;
    if (!extra_keys_require(&baseline->policy, error))
        return false;
    if (baseline->contract && !extra_require(EXTRA_CONTRACTS, "a stored contract", error))
        return false;
    if (!extra_keys_decode(pool, policy, baseline))
        return refuse_stored("policy", error);
    if (!is_whole_policy(&baseline->policy))
        return refuse_stored("policy", error);

    /* A member that we have skipped, because this release does not know it, changes the digest. */
    baseline->digest = json_digest(baseline_json(baseline));
    if (!digest_equal(&baseline->digest, &digest))
        return refuse_stored("baseline", error);
    return true;
}

static bool can_run(const Check *check) {
    EACH (service, check->services)
        if (service->run.count == 0 || service->ready.count == 0)
            return false;
    const bool has_command = check->command.count > 0;
    const bool has_runner = check->runner != RUNNER_NONE;
    return check->statement && has_command != has_runner;
}

bool stored_check(Pool *pool, const Baseline *baseline, json_t *definition, const View *view,
                  Check *check, Error *error) {
    Check whole = {.label.digest = check->label.digest, .view = view};
    if (!decode_check(pool, definition, &baseline->intent, &whole))
        return refuse_stored("check", error);
    if (!can_run(&whole))
        return refuse_stored("check", error);
    const Digest digest = json_digest(check_definition_json(&whole, &baseline->policy.sandbox));
    const bool is_same_check = same(whole.label.id, check->label.id) &&
                               whole.label.hidden == check->label.hidden &&
                               digest_equal(&whole.label.digest, &check->label.digest);
    if (!is_same_check || !digest_equal(&digest, &check->label.digest))
        return refuse_stored("check", error);
    *check = whole;
    return true;
}
