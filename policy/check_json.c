#include "policy/check_json.h"

#include "policy/cwd.h"
#include "policy/policy_json.h"

static void put_suite(json_t *definition, const Check *check) {
    json_put(definition, "tests", json_string(RUNNER_NAMES[check->runner]));
    json_put(definition, "args", json_strings(&check->args));
    if (check->imports.count > 0)
        json_put(definition, "imports", json_strings(&check->imports));
    if (check->own_cases.count + check->other_cases.count == 0)
        return;
    json_put(definition, "cases", json_strings(&check->own_cases));
    json_put(definition, "other_cases", json_strings(&check->other_cases));
}

static json_t *services_json(const Services *services) {
    json_t *list = json_build("[]");
    EACH (service, *services) {
        json_t *value = json_build("{}");
        json_put(value, "run", json_strings(&service->run));
        json_put(value, "ready", json_strings(&service->ready));
        json_put(value, "timeout", json_count(service->timeout));
        json_push(list, value);
    }
    return list;
}

json_t *check_definition_json(const Check *check, const SandboxPolicy *sandbox) {
    const CheckLabel *label = &check->label;
    json_t *cwd = check->in_workspace ? cwd_json(check->subfolder) : json_string("check");
    json_t *definition = json_build("{}");
    json_put(definition, "id", json_string(label->id));
    json_put(definition, "visibility", json_string(visibility_name(label->hidden)));
    json_put(definition, "covers", json_strings(&label->covers));
    json_put(definition, "statement", json_string(check->statement));
    json_put(definition, "strength", json_string(STRENGTH_NAMES[label->strength]));
    json_put(definition, "run", json_strings(&check->command));
    json_put(definition, "isolation", json_string(ISOLATION_NAMES[check->isolation]));
    json_put(definition, "cwd", cwd);
    json_put(definition, "timeout", json_count(check->limits.timeout));
    json_put(definition, "network", json_boolean(label->network));
    json_put(definition, "tags", json_strings(&label->tags));
    json_put(definition, "regression_for", json_strings(&check->regression_for));
    json_put(definition, "limits", schema_limits_json(&check->limits));
    json_put(definition, "env", json_strings(&check->env));
    json_put(definition, "files", json_string(check->view->digest.text));
    json_put(definition, "sandbox", policy_sandbox_json(sandbox));
    json_put(definition, "setup", policy_setup_json(&sandbox->setup));

    /* The other members are left out unless they are used, so that a new key does not change the
     * digests of existing checks. */
    if (check->services.count > 0)
        json_put(definition, "services", services_json(&check->services));
    if (check->secrets.count > 0)
        json_put(definition, "secrets", json_strings(&check->secrets));
    if (check->runner != RUNNER_NONE)
        put_suite(definition, check);
    if (check->report != CASES_NONE)
        json_put(definition, "report", json_string(CASES_FORMAT_NAMES[check->report]));
    if (check_has_cases(check)) {
        const bool is_any = check->min_tests == CHECK_ANY_TESTS;
        json_put(definition, "min_tests",
                 is_any ? json_string("any") : json_count(check->min_tests));
    }
    if (check->passes_on_empty)
        json_put(definition, "passes_on_empty", json_true());
    if (check->salt)
        json_put(definition, "salt", json_string(check->salt));
    return check_put_trials(definition, check);
}

json_t *check_put_trials(json_t *value, const Check *check) {
    if (check->trials > 1) {
        json_put(value, "trials", json_count(check->trials));
        json_put(value, "pass_at_least", json_count(check->pass_at_least));
    }
    return value;
}
