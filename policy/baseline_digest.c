#include "policy/baseline_digest.h"

#include "policy/check_json.h"
#include "policy/extra_keys.h"
#include "policy/policy_json.h"
#include "policy/selector.h"
#include "policy/variables.h"
#include "policy/yaml_schema.h"

static bool check_promise_names(const Reader *reader, const Baseline *baseline) {
    const Policy *policy = &baseline->policy;
    EACH (id, policy->pending)
        if (!intent_find(&baseline->intent, *id))
            return REFUSE(reader, yaml_member(policy->source, "pending"), "pending: %s",
                          intent_explain_unknown(reader->pool, &baseline->intent, *id));
    EACH (control, policy->controls)
        EACH (id, control->breaks)
            if (!intent_find(&baseline->intent, *id))
                return REFUSE(reader, control->source, "breaks: %s",
                              intent_explain_unknown(reader->pool, &baseline->intent, *id));
    return true;
}

static const char *first_unmatched(Pool *pool, const Strings *selectors, const Checks *checks) {
    return selector_apply(pool, selectors, checks, SELECT_AMONG_ALL).unmatched;
}

/* A selector that matches nothing is probably misspelt, and would demand less than was meant. */
static bool check_selectors(const Reader *reader, const Baseline *baseline) {
    const Policy *policy = &baseline->policy;
    EACH (class, policy->risk) {
        const char *unmatched = first_unmatched(reader->pool, &class->selectors, &baseline->checks);
        if (unmatched)
            return REFUSE(reader, class->source,
                          "the selector \"%s\" of the class %s matches no check", unmatched,
                          class->name);
    }

    EACH (gate, policy->gates) {
        const char *unmatched = first_unmatched(reader->pool, &gate->selectors, &baseline->checks);
        if (!unmatched)
            continue;
        const Node *place = yaml_member(gate->source, "checks");
        schema_refuse(reader, place ? place : gate->source,
                      "the selector \"%s\" of the gate %s matches no check", unmatched, gate->name);
        if (baseline->checks.count > 0)
            return false;
        return FAIL_ADVISING(reader->error,
                             "There are no checks yet: they go in %s/" MANIFEST_FILE
                             " and %s/" MANIFEST_FILE ".",
                             policy->public_folder, policy->holdout_folder);
    }
    return true;
}

bool baseline_seal(Baseline *baseline, Error *error) {
    SCOPED_POOL(local);
    const Reader reader = {.pool = local, .file = baseline->policy.file, .error = error};
    if (!check_promise_names(&reader, baseline))
        return false;
    if (!extra_keys_check(&reader, baseline))
        return false;
    if (!check_selectors(&reader, baseline))
        return false;
    if (!variables_check(baseline, error))
        return false;

    baseline->digest = json_digest(baseline_json(baseline));
    return true;
}

/* What a decision needs to know of a check. The check's digest stands for the rest. */
static json_t *summary_json(const Check *check) {
    const CheckLabel *label = &check->label;
    json_t *summary = json_build("{}");
    json_put(summary, "id", json_string(label->id));
    json_put(summary, "digest", json_string(label->digest.text));
    json_put(summary, "visibility", json_string(visibility_name(label->hidden)));
    json_put(summary, "covers", json_strings(&label->covers));
    json_put(summary, "strength", json_string(STRENGTH_NAMES[label->strength]));
    json_put(summary, "tags", json_strings(&label->tags));
    json_put(summary, "isolation", json_string(ISOLATION_NAMES[check->isolation]));
    json_put(summary, "network", json_boolean(label->network));
    json_put(summary, "regression_for", json_strings(&check->regression_for));
    if (check->has_imports)
        json_put(summary, "bridge", json_true());
    return check_put_trials(summary, check);
}

json_t *baseline_json(const Baseline *baseline) {
    json_t *promises = json_build("[]");
    json_t *checks = json_build("[]");
    EACH (promise, baseline->intent.promises)
        json_push(promises, json_string(promise->id));
    EACH (check, baseline->checks)
        json_push(checks, summary_json(check));
    const Digest policy_digest = json_digest(policy_json(&baseline->policy));

    json_t *value = json_build("{si}", "version", 1);
    json_put(value, "intent", json_string(baseline->intent.digest.text));
    json_put(value, "promises", promises);
    json_put(value, "policy", json_string(policy_digest.text));
    json_put(value, "checks", checks);
    if (baseline->contract)
        json_put(value, "contract", json_string(baseline->contract->digest.text));
    return value;
}
