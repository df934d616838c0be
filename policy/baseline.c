#include "policy/baseline.h"

#include "policy/extra_keys.h"
#include "policy/selector.h"
#include "policy/variables.h"
#include "policy/yaml_schema.h"

static bool check_references(const Reader *reader, const Baseline *baseline) {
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
    if (!extra_keys_check(reader, baseline))
        return false;
    EACH (class, policy->risk) {
        const char *unmatched =
            selector_apply(reader->pool, &class->selectors, &baseline->checks, SELECT_AMONG_ALL)
                .unmatched;
        if (unmatched)
            return REFUSE(reader, class->source,
                          "the selector \"%s\" of the class %s matches no check", unmatched,
                          class->name);
    }
    EACH (gate, policy->gates) {
        const Selection selection =
            selector_apply(reader->pool, &gate->selectors, &baseline->checks, SELECT_AMONG_ALL);
        const Node *place = yaml_member(gate->source, "checks");
        if (!selection.unmatched)
            continue;
        schema_refuse(reader, place ? place : gate->source,
                      "the selector \"%s\" of the gate %s matches no check", selection.unmatched,
                      gate->name);
        return baseline->checks.count == 0 &&
               FAIL_ADVISING(reader->error,
                             "There are no checks yet: they go in %s/" MANIFEST_FILE
                             " and %s/" MANIFEST_FILE ".",
                             policy->public_folder, policy->holdout_folder);
    }
    return true;
}

bool baseline_seal(Baseline *baseline, Error *error) {
    SCOPED_POOL(local);
    const Reader reader = {local, baseline->policy.file, error};
    if (!check_references(&reader, baseline) || !variables_check(baseline, error))
        return false;
    baseline->digest = json_digest(baseline_json(baseline));
    return true;
}

static json_t *summary_json(const Check *check) {
    const CheckLabel *label = &check->label;
    json_t *summary = json_build(
        "{ss ss ss so ss so ss sb so}", "id", label->id, "digest", label->digest.text, "visibility",
        visibility_name(label->hidden), "covers", json_strings(&label->covers), "strength",
        STRENGTH_NAMES[label->strength], "tags", json_strings(&label->tags), "isolation",
        ISOLATION_NAMES[check->isolation], "network", label->network, "regression_for",
        json_strings(&check->regression_for));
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
    return json_build("{si ss so ss so ss*}", "version", 1, "intent", baseline->intent.digest.text,
                      "promises", promises, "policy", policy_digest.text, "checks", checks,
                      "contract", baseline->contract ? baseline->contract->digest.text : NULL);
}
