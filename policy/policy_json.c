#include "policy/policy_json.h"

#include "policy/builder_keys.h"
#include "policy/check_quality_keys.h"
#include "policy/cwd.h"
#include "policy/extra_keys.h"
#include "policy/risk_keys.h"
#include "policy/yaml_schema.h"

json_t *policy_gate_json(const Gate *gate) {
    json_t *value = json_build("{}");
    json_put(value, "checks", json_strings(&gate->selectors));
    json_put(value, "min_strength", json_string(STRENGTH_NAMES[gate->min_strength]));
    json_put(value, "min_isolation", json_string(ISOLATION_NAMES[gate->min_isolation]));
    json_put(value, "cover_all_intent", json_boolean(gate->cover_all_intent));
    json_put(value, "after", json_strings(&gate->after));
    json_put(value, "require_regressions", json_boolean(gate->require_regressions));

    if (gate->approvals > 1)
        json_put(value, "approvals", json_count(gate->approvals));
    if (gate->max_age > 0)
        json_put(value, "max_age", json_count(gate->max_age));
    if (gate->max_attempts == ATTEMPTS_UNLIMITED)
        json_put(value, "max_attempts", json_string("none"));
    else if (gate->max_attempts > 0)
        json_put(value, "max_attempts", json_count(gate->max_attempts));
    if (gate->require_controls)
        json_put(value, "require_controls", json_true());
    if (gate->min_mutation_score.is_given)
        json_put(value, "min_mutation_score", json_count(gate->min_mutation_score.value));
    return value;
}

/* The value of the key `sandbox`. */
static json_t *sandbox_settings_json(const SandboxPolicy *sandbox) {
    json_t *value = json_build("{}");
    json_put(value, "mounts", json_strings(&sandbox->mounts));
    json_put(value, "path", json_strings(&sandbox->path));
    json_put(value, "env", json_strings(&sandbox->env));
    json_put(value, "limits", schema_limits_json(&sandbox->limits));
    if (sandbox->copy)
        json_put(value, "copy", json_true());
    return value;
}

json_t *policy_sandbox_json(const SandboxPolicy *sandbox) {
    json_t *settings = sandbox_settings_json(sandbox);
    if (sandbox->generated.count > 0)
        json_put(settings, "generated", json_strings(&sandbox->generated));
    return settings;
}

json_t *policy_step_json(const Step *step) {
    json_t *value = json_build("{}");
    json_put(value, "run", json_strings(&step->command));
    json_put(value, "inputs", step->has_inputs ? json_strings(&step->inputs) : json_null());
    json_put(value, "network", json_boolean(step->network));
    json_put(value, "timeout", json_count(step->timeout));
    json_put(value, "secrets", json_strings(&step->secrets));
    json_put(value, "env", json_strings(&step->env));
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

static json_t *project_json(const Policy *policy) {
    json_t *value = json_build("{}");
    if (policy->domain)
        json_put(value, "domain", json_string(policy->domain));
    json_put(value, "name", json_text_or_null(policy->name));
    json_put(value, "intent", json_string(policy->intent));
    json_put(value, "workspace", json_text_or_null(policy->workspace));
    json_put(value, "ledger", json_string(policy->ledger));
    if (policy->remote)
        json_put(value, "remote", json_string(policy->remote));
    return value;
}

static json_t *folders_json(const Policy *policy) {
    json_t *value = json_build("{}");
    json_put(value, "public", json_string(policy->public_folder));
    json_put(value, "holdout", json_string(policy->holdout_folder));
    return value;
}

static json_t *snapshot_settings_json(const Policy *policy) {
    json_t *value = json_build("{}");
    json_put(value, "exclude", json_strings(&policy->exclude));
    if (policy->keeps_tracked)
        json_put(value, "keep_tracked", json_true());
    if (policy->sandbox.generated.count > 0)
        json_put(value, "generated", json_strings(&policy->sandbox.generated));
    return value;
}

static json_t *gates_json(const Gates *gates) {
    json_t *value = json_build("{}");
    EACH (gate, *gates)
        json_put(value, gate->name, policy_gate_json(gate));
    return value;
}

static void put_if_given(json_t *object, const char *key, json_t *value) {
    if (value)
        json_put(object, key, value);
}

json_t *policy_json(const Policy *policy) {
    json_t *json = json_build("{si}", "version", 1);
    json_put(json, "project", project_json(policy));
    json_put(json, "checks", folders_json(policy));
    json_put(json, "snapshot", snapshot_settings_json(policy));
    json_put(json, "sandbox", sandbox_settings_json(&policy->sandbox));
    json_put(json, "setup", policy_setup_json(&policy->sandbox.setup));
    json_put(json, "pending", json_strings(&policy->pending));
    json_put(json, "gates", gates_json(&policy->gates));

    put_if_given(json, "builder", builder_json(&policy->builder));
    put_if_given(json, "controls", controls_json(&policy->controls));
    put_if_given(json, "risk", risk_json(&policy->risk));
    extra_keys_put(json, policy);
    if (policy->pinned.count > 0)
        json_put(json, "pinned", json_strings(&policy->pinned));
    return json;
}
