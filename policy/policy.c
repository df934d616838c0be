#include "policy/policy.h"

#include "base/text.h"
#include "policy/builder_keys.h"
#include "policy/check_quality_keys.h"
#include "policy/cwd.h"
#include "policy/extra_keys.h"
#include "policy/risk_keys.h"
#include "policy/yaml_schema.h"

enum { STEP_TIMEOUT = 600, USUAL_ATTEMPTS = 25 };

static bool read_version(const Reader *reader, const char *key, const Node *node, void *slot) {
    (void)slot;
    return (node->kind == NODE_TEXT && same(node->text, "1")) ||
           REFUSE(reader, node, "%s must be 1, the only one that this warrant reads", key);
}

static bool read_project(const Reader *reader, const char *key, const Node *node, void *policy) {
    static const Field FIELDS[] = {{"name", read_text, offsetof(Policy, name)},
                                   {"domain", read_text, offsetof(Policy, domain)},
                                   {"intent", read_text, offsetof(Policy, intent)},
                                   {"workspace", read_text, offsetof(Policy, workspace)},
                                   {"ledger", read_text, offsetof(Policy, ledger)},
                                   {"remote", read_text, offsetof(Policy, remote)},
                                   {0}};
    return schema_read(reader, key, node, FIELDS, policy);
}

static bool read_folders(const Reader *reader, const char *key, const Node *node, void *policy) {
    static const Field FIELDS[] = {{"public", read_text, offsetof(Policy, public_folder)},
                                   {"holdout", read_text, offsetof(Policy, holdout_folder)},
                                   {0}};
    return schema_read(reader, key, node, FIELDS, policy);
}

static bool read_snapshot(const Reader *reader, const char *key, const Node *node, void *policy) {
    static const Field FIELDS[] = {{"exclude", read_texts, offsetof(Policy, exclude)},
                                   {"keep_tracked", read_flag, offsetof(Policy, keeps_tracked)},
                                   {"generated", read_texts, offsetof(Policy, sandbox.generated)},
                                   {0}};
    return schema_read(reader, key, node, FIELDS, policy);
}

static bool read_sandbox(const Reader *reader, const char *key, const Node *node, void *sandbox) {
    static const Field FIELDS[] = {{"mounts", read_texts, offsetof(SandboxPolicy, mounts)},
                                   {"path", read_texts, offsetof(SandboxPolicy, path)},
                                   {"env", read_environment, offsetof(SandboxPolicy, env)},
                                   {"limits", read_limits, offsetof(SandboxPolicy, limits)},
                                   {"copy", read_flag, offsetof(SandboxPolicy, copy)},
                                   {0}};
    return schema_read(reader, key, node, FIELDS, sandbox);
}

static bool read_step_cwd(const Reader *reader, const char *key, const Node *node, void *slot) {
    return cwd_parse(reader->pool, node->text, slot) ||
           REFUSE(reader, node, "%s must be workspace, or a folder in it, such as workspace/web",
                  key);
}

static bool read_setup(const Reader *reader, const char *key, const Node *node, void *steps) {
    static const Field FIELDS[] = {{"run", read_command, offsetof(Step, command)},
                                   {"inputs", read_paths, offsetof(Step, inputs)},
                                   {"network", read_flag, offsetof(Step, network)},
                                   {"timeout", read_seconds, offsetof(Step, timeout)},
                                   {"secrets", read_variables, offsetof(Step, secrets)},
                                   {"env", read_environment, offsetof(Step, env)},
                                   {"cwd", read_step_cwd, offsetof(Step, subfolder)},
                                   {0}};
    if (schema_item_count(node) > SETUP_MOST_STEPS)
        return REFUSE(reader, node, "%s is past the limit of %d steps", key, SETUP_MOST_STEPS);
    for (size_t i = 0; i < schema_item_count(node); i++) {
        const Node *item = schema_item(node, i);
        Step step = {.timeout = STEP_TIMEOUT, .has_inputs = yaml_member(item, "inputs") != NULL};
        if (!schema_read(reader, "a step of setup", item, FIELDS, &step))
            return false;
        if (step.command.count == 0)
            return REFUSE(reader, item, "this step of %s lacks the key \"run\"", key);
        VEC_PUSH(reader->pool, (Steps *)steps, step);
    }
    return true;
}

static bool read_attempts(const Reader *reader, const char *key, const Node *node, void *slot) {
    if (node->kind == NODE_TEXT && same(node->text, "none")) {
        *(uint64_t *)slot = ATTEMPTS_UNLIMITED;
        return true;
    }
    return read_count(reader, key, node, slot) ||
           REFUSE(reader, node, "%s must be a whole number from 1 to 1000000, or none", key);
}

static bool read_gates(const Reader *reader, const char *key, const Node *node, void *gates) {
    static const Field FIELDS[] = {
        {"checks", read_selectors, offsetof(Gate, selectors)},
        {"min_strength", read_strength, offsetof(Gate, min_strength)},
        {"min_isolation", read_isolation, offsetof(Gate, min_isolation)},
        {"cover_all_intent", read_flag, offsetof(Gate, cover_all_intent)},
        {"after", read_identifiers, offsetof(Gate, after)},
        {"require_regressions", read_flag, offsetof(Gate, require_regressions)},
        {"approvals", read_count, offsetof(Gate, approvals)},
        {"max_age", read_seconds, offsetof(Gate, max_age)},
        {"max_attempts", read_attempts, offsetof(Gate, max_attempts)},
        {"require_controls", read_flag, offsetof(Gate, require_controls)},
        {"min_mutation_score", read_percentage, offsetof(Gate, min_mutation_score)},
        {0}};
    if (node->kind != NODE_MAP || node->children.count == 0)
        return REFUSE(reader, node, "%s must name at least one gate, such as \"merge: {}\"", key);
    if (node->children.count > POLICY_MOST_GATES)
        return REFUSE(reader, node, "past the limit of %d gates", POLICY_MOST_GATES);
    EACH (item, node->children) {
        Gate gate = {.min_strength = STRENGTH_TESTED,
                     .min_isolation = ISOLATION_SHARED,
                     .approvals = 1,
                     .source = item->value};
        VEC_PUSH(reader->pool, &gate.selectors, "all");
        if (!read_identifier(reader, key, item->key, &gate.name))
            return false;
        /* A setting indented too little would otherwise be read as a gate. */
        for (const Field *field = FIELDS; field->key; field++)
            if (same(field->key, gate.name) && item->value->kind != NODE_MAP)
                return REFUSE(reader, item->key, "%s is a setting: indent it under a gate",
                              gate.name);
        if (!schema_read(reader, pool_printf(reader->pool, "the gate %s", gate.name), item->value,
                         FIELDS, &gate))
            return false;
        VEC_PUSH(reader->pool, (Gates *)gates, gate);
    }
    return true;
}

typedef enum { VISIT_NOT_YET, VISIT_UNDER_WAY, VISIT_DONE } Visit;

static bool check_order(const Reader *reader, const Policy *policy, const Gate *gate,
                        Visit *visits) {
    visits[gate - policy->gates.items] = VISIT_UNDER_WAY;
    EACH (name, gate->after) {
        const Node *place = yaml_member(gate->source, "after");
        const Gate *earlier = NULL;
        if (!policy_require_gate(policy, *name, &earlier, reader->error))
            return FAIL_WITHIN(reader->error, "%s:%zu", reader->file, place->line);
        const Visit visit = visits[earlier - policy->gates.items];
        if (visit == VISIT_UNDER_WAY)
            return REFUSE(reader, place, "after: the gate %s would have to come after itself",
                          earlier->name);
        if (visit == VISIT_NOT_YET && !check_order(reader, policy, earlier, visits))
            return false;
    }
    visits[gate - policy->gates.items] = VISIT_DONE;
    return true;
}

bool policy_read(Pool *pool, const char *file, const Node *root, Policy *policy, Error *error) {
    static const Field FIELDS[] = {{"version", read_version, 0},
                                   {"project", read_project, 0},
                                   {"checks", read_folders, 0},
                                   {"snapshot", read_snapshot, 0},
                                   {"pinned", read_texts, offsetof(Policy, pinned)},
                                   {"sandbox", read_sandbox, offsetof(Policy, sandbox)},
                                   {"setup", read_setup, offsetof(Policy, sandbox.setup)},
                                   {"builder", read_builder, offsetof(Policy, builder)},
                                   {"controls", read_controls, offsetof(Policy, controls)},
                                   {"mutation", read_extra_key, 0},
                                   {"risk", read_risk, offsetof(Policy, risk)},
                                   {"probes", read_extra_key, 0},
                                   {"pending", read_identifiers, offsetof(Policy, pending)},
                                   {"gates", read_gates, offsetof(Policy, gates)},
                                   {0}};
    const Reader reader = {pool, file, error};
    Policy read = {
        .file = file,
        .source = root,
        .intent = "intent.md",
        .ledger = "ledger",
        .public_folder = "checks/public",
        .holdout_folder = "checks/holdout",
        .sandbox.limits = {.memory = 4 * GIB,
                           .processes = 512,
                           .disk = 4 * GIB,
                           .output = 16 * MIB},
        .builder.limits = {.memory = 16 * GIB, .processes = 4096, .disk = 8 * GIB, .output = MIB},
    };
    if (!schema_read(&reader, "the policy", root, FIELDS, &read))
        return false;
    if (!yaml_member(root, "version"))
        return REFUSE(&reader, root, "the key \"version\" is missing; write \"version: 1\"");
    if (read.gates.count == 0)
        return REFUSE(&reader, root, "the key \"gates\" is missing; write \"gates: {merge: {}}\"");
    Visit visits[POLICY_MOST_GATES] = {VISIT_NOT_YET};
    EACH (gate, read.gates)
        if (!check_order(&reader, &read, gate, visits))
            return false;
    if (!extra_keys_require(&read, error))
        return false;
    *policy = read;
    return true;
}

const Gate *policy_gate(const Policy *policy, const char *name) {
    EACH (gate, policy->gates)
        if (same(gate->name, name))
            return gate;
    return NULL;
}

bool policy_require_gate(const Policy *policy, const char *name, const Gate **gate, Error *error) {
    SCOPED_POOL(local);
    *gate = policy_gate(policy, name);
    if (*gate)
        return true;
    Strings names = {0};
    EACH (other, policy->gates)
        VEC_PUSH(local, &names, other->name);
    error_set(error, "there is no gate \"%s\"; the gates are: %s", name,
              strings_join(local, &names, ", "));
    return FAIL_OPENLY(error);
}

const char *policy_domain(const Policy *policy) {
    return policy->domain ? policy->domain : "code";
}

/* The hidden checks are the same for every gate. So where a principal has set a limit on one gate,
 * the default of another must not cut it short. */
uint64_t policy_gate_attempts(const Policy *policy, const Gate *gate) {
    EACH (other, policy->gates)
        if (other->max_attempts > 0)
            return gate->max_attempts == ATTEMPTS_UNLIMITED ? 0 : gate->max_attempts;
    return USUAL_ATTEMPTS;
}

uint64_t policy_max_attempts(const Policy *policy) {
    uint64_t lowest = 0;
    EACH (gate, policy->gates) {
        const uint64_t most = policy_gate_attempts(policy, gate);
        if (most > 0 && (lowest == 0 || most < lowest))
            lowest = most;
    }
    return lowest;
}

static json_t *attempts_json(uint64_t setting) {
    if (setting == ATTEMPTS_UNLIMITED)
        return json_string("none");
    return setting > 0 ? json_count(setting) : NULL;
}

json_t *policy_gate_json(const Gate *gate) {
    return json_build(
        "{so ss ss sb so sb so* so* so* so* so*}", "checks", json_strings(&gate->selectors),
        "min_strength", STRENGTH_NAMES[gate->min_strength], "min_isolation",
        ISOLATION_NAMES[gate->min_isolation], "cover_all_intent", gate->cover_all_intent, "after",
        json_strings(&gate->after), "require_regressions", gate->require_regressions, "approvals",
        gate->approvals > 1 ? json_count(gate->approvals) : NULL, "max_age",
        gate->max_age > 0 ? json_count(gate->max_age) : NULL, "max_attempts",
        attempts_json(gate->max_attempts), "require_controls",
        gate->require_controls ? json_true() : NULL, "min_mutation_score",
        gate->min_mutation_score.is_given ? json_count(gate->min_mutation_score.value) : NULL);
}

static json_t *generated_json(const SandboxPolicy *sandbox) {
    return sandbox->generated.count > 0 ? json_strings(&sandbox->generated) : NULL;
}

/* As the key "sandbox" has it. */
static json_t *settings_json(const SandboxPolicy *sandbox) {
    return json_build("{so so so so so*}", "mounts", json_strings(&sandbox->mounts), "path",
                      json_strings(&sandbox->path), "env", json_strings(&sandbox->env), "limits",
                      schema_limits_json(&sandbox->limits), "copy",
                      sandbox->copy ? json_true() : NULL);
}

json_t *policy_sandbox_json(const SandboxPolicy *sandbox) {
    json_t *settings = settings_json(sandbox);
    if (sandbox->generated.count > 0)
        json_put(settings, "generated", generated_json(sandbox));
    return settings;
}

json_t *policy_step_json(const Step *step) {
    json_t *value =
        json_build("{so so sb so so so}", "run", json_strings(&step->command), "inputs",
                   step->has_inputs ? json_strings(&step->inputs) : json_null(), "network",
                   step->network, "timeout", json_count(step->timeout), "secrets",
                   json_strings(&step->secrets), "env", json_strings(&step->env));
    if (step->subfolder)
        json_put(value, "cwd", cwd_json(step->subfolder));
    return value;
}

json_t *policy_setup_json(const Steps *setup) {
    json_t *list = json_build("[]");
    EACH (step, *setup)
        json_push(list, policy_step_json(step));
    return list;
}

json_t *policy_json(const Policy *policy) {
    json_t *gates = json_build("{}");
    EACH (gate, policy->gates)
        json_put(gates, gate->name, policy_gate_json(gate));
    json_t *json = json_build(
        "{si s{ss* ss? ss ss? ss ss*} s{ss ss} s{so so* so*} so so so so so* so* so*}", "version",
        1, "project", "domain", policy->domain, "name", policy->name, "intent", policy->intent,
        "workspace", policy->workspace, "ledger", policy->ledger, "remote", policy->remote,
        "checks", "public", policy->public_folder, "holdout", policy->holdout_folder, "snapshot",
        "exclude", json_strings(&policy->exclude), "keep_tracked",
        policy->keeps_tracked ? json_true() : NULL, "generated", generated_json(&policy->sandbox),
        "sandbox", settings_json(&policy->sandbox), "setup",
        policy_setup_json(&policy->sandbox.setup), "pending", json_strings(&policy->pending),
        "gates", gates, "builder", builder_json(&policy->builder), "controls",
        controls_json(&policy->controls), "risk", risk_json(&policy->risk));
    extra_keys_put(json, policy);
    if (policy->pinned.count > 0)
        json_put(json, "pinned", json_strings(&policy->pinned));
    return json;
}
