#include "policy/policy_read.h"

#include "base/text.h"
#include "policy/builder_keys.h"
#include "policy/check_quality_keys.h"
#include "policy/cwd.h"
#include "policy/extra_keys.h"
#include "policy/risk_keys.h"
#include "policy/selector.h"
#include "policy/yaml_schema.h"

enum { STEP_TIMEOUT = 600 };

static bool read_version(const Reader *reader, const char *key, const Node *node, void *slot) {
    (void)slot;
    if (node->kind != NODE_TEXT || !same(node->text, "1"))
        return REFUSE(reader, node, "%s must be 1, the only one that this warrant reads", key);
    return true;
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
    if (!cwd_parse(reader->pool, node->text, slot))
        return REFUSE(reader, node,
                      "%s must be workspace, or a folder in it, such as workspace/web", key);
    return true;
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
    if (!read_count(reader, key, node, slot))
        return REFUSE(reader, node, "%s must be a whole number from 1 to 1000000, or none", key);
    return true;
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

/* Checks that each name under `after` is a gate, and that they form no cycle. */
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
    const Reader reader = {.pool = pool, .file = file, .error = error};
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
