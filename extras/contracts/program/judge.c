#include "extras/contracts/program/judge.h"

#include "extras/contracts/lib/format/conditions.h"
#include "extras/contracts/lib/format/json_schema.h"
#include "extras/contracts/program/evaluate.h"

static Breaches judge_schema(Pool *pool, json_t *schema, const char *name, json_t *value) {
    const char *clause = pool_printf(pool, "%ss.schema", name);
    Breaches breaches = {0};
    Strings faults = {0};
    if (schema && value)
        faults = json_schema_faults(pool, schema, name, value);
    else if (schema)
        VEC_PUSH(pool, &faults, pool_printf(pool, "there is no %s", name));
    EACH (fault, faults)
        VEC_PUSH(pool, &breaches, (Breach){clause, *fault, true});
    return breaches;
}

static const char *check_without_evidence(const Condition *condition, const json_t *checks) {
    EACH (id, condition->expression.checks)
        if (!json_object_get(checks, *id))
            return *id;
    return NULL;
}

/* NULL if the condition holds. */
static const char *objection(Pool *pool, const Condition *condition, json_t *const *roots) {
    const char *text = value_clip(pool, condition->text);
    if (!condition->expression.term)
        return pool_printf(pool, "`%s` needs an outside evaluator, and there is none", text);
    const Truth truth = expression_evaluate(&condition->expression, roots);
    if (truth == TRUTH_YES)
        return NULL;
    const char *lacking = check_without_evidence(condition, roots[ROOT_CHECKS]);
    if (lacking)
        return pool_printf(pool, "`%s` names the check %s, which has no evidence", text, lacking);
    if (truth == TRUTH_NO)
        return pool_printf(pool, "`%s` is false", text);
    return pool_printf(pool, "`%s` cannot be evaluated: a value is missing or of another type",
                       text);
}

static void judge_conditions(Pool *pool, const Side *side, const char *kind, json_t *const *roots,
                             Breaches *breaches) {
    EACH (condition, side->conditions) {
        const char *message = objection(pool, condition, roots);
        if (!message)
            continue;
        const Breach breach = {
            pool_printf(pool, "%s.%s", kind, value_clip(pool, condition->name)), message,
            condition->is_blocking || check_without_evidence(condition, roots[ROOT_CHECKS])};
        VEC_PUSH(pool, breaches, breach);
    }
}

Breaches contract_judge_input(Pool *pool, const Contract *contract, json_t *input) {
    const Side *side = &contract->conditions->before;
    json_t *const roots[ROOT_COUNT] = {[ROOT_INPUT] = input};
    Breaches breaches = judge_schema(pool, side->schema, "input", input);
    judge_conditions(pool, side, "preconditions", roots, &breaches);
    return breaches;
}

Breaches contract_judge_output(Pool *pool, const Contract *contract, json_t *input, json_t *output,
                               json_t *checks) {
    const Side *side = &contract->conditions->after;
    json_t *const roots[ROOT_COUNT] = {input, output, checks};
    Breaches breaches = judge_schema(pool, side->schema, "output", output);
    judge_conditions(pool, side, "postconditions", roots, &breaches);
    return breaches;
}
