/* Evaluating an expression. NULL is a value that is unknown, and it spreads to whatever depends on
 * it, so that no negation turns a lack into a yes. */
#include "extras/contracts/program/evaluate.h"

#include <string.h>

typedef struct {
    Pool *pool;
    json_t *const *roots;
} Scope;

static json_t *evaluate(const Scope *scope, const Term *term);

static json_t *look_up(const Scope *scope, const Term *member) {
    json_t *value = scope->roots[member->root];
    EACH (name, member->path)
        value = json_object_get(value, *name);
    return value;
}

static Truth truth_in(const json_t *value) {
    size_t length = 0;
    if (!value)
        return TRUTH_UNKNOWN;
    if (value_length(value, &length))
        return truth_of(length > 0);
    return truth_of(json_is_true(value) || json_number_value(value) != 0);
}

static Truth is_none(const Scope *scope, const Term *member) {
    const json_t *value = look_up(scope, member);
    if (!value)
        return member->root == ROOT_CHECKS ? TRUTH_UNKNOWN : TRUTH_YES;
    return truth_of(json_is_null(value));
}

static Truth contains(json_t *whole, json_t *part) {
    const char *text = json_string_value(part);
    const size_t size = json_string_length(part);
    if (json_is_array(whole))
        return truth_of(value_is_among(part, whole));
    if (text && json_is_object(whole))
        return truth_of(strlen(text) == size && json_object_get(whole, text));
    if (text && json_is_string(whole))
        return truth_of(memmem(json_string_value(whole), json_string_length(whole), text, size));
    return TRUTH_UNKNOWN;
}

static Truth compare(TermKind kind, json_t *left, json_t *right) {
    int order = 0;
    if (!left || !right)
        return TRUTH_UNKNOWN;
    if (kind == TERM_IN)
        return contains(right, left);
    if (kind == TERM_EQUAL)
        return truth_of(value_equal(left, right));

    if (json_is_number(left) && json_is_number(right))
        order = value_compare_numbers(left, right);
    else if (json_is_string(left) && json_is_string(right))
        order = strcmp(json_string_value(left), json_string_value(right));
    else
        return TRUTH_UNKNOWN;
    if (order == 0)
        return truth_of(kind == TERM_AT_MOST || kind == TERM_AT_LEAST);
    return truth_of((order < 0) == (kind == TERM_LESS || kind == TERM_AT_MOST));
}

static Truth decide(const Scope *scope, const Term *term) {
    const Term *const *operands = term->operands.items;
    if (term->kind == TERM_IS_NONE)
        return is_none(scope, operands[0]);
    if (term->kind == TERM_NOT)
        return truth_not(truth_in(evaluate(scope, operands[0])));
    if (term->kind != TERM_AND && term->kind != TERM_OR)
        return compare(term->kind, evaluate(scope, operands[0]), evaluate(scope, operands[1]));
    Truth truth = truth_of(term->kind == TERM_AND);
    EACH (operand, term->operands) {
        const Truth next = truth_in(evaluate(scope, *operand));
        truth = term->kind == TERM_AND ? truth_and(truth, next) : truth_or(truth, next);
    }
    return truth;
}

static json_t *evaluate(const Scope *scope, const Term *term) {
    size_t length = 0;
    if (term->kind == TERM_LITERAL)
        return term->literal;
    if (term->kind == TERM_MEMBER) {
        /* A check that was killed has no exit code, which is not one that differs from 1. */
        json_t *value = look_up(scope, term);
        if (term->root == ROOT_CHECKS && json_is_null(value))
            return NULL;
        return value;
    }
    if (term->kind == TERM_LENGTH) {
        if (!value_length(evaluate(scope, term->operands.items[0]), &length))
            return NULL;
        return json_own(scope->pool, json_count(length));
    }

    const Truth truth = decide(scope, term);
    if (truth == TRUTH_UNKNOWN)
        return NULL;
    return json_boolean(truth == TRUTH_YES);
}

Truth expression_evaluate(const Expression *expression, json_t *const roots[ROOT_COUNT]) {
    SCOPED_POOL(local);
    const Scope scope = {local, roots};
    return truth_in(evaluate(&scope, expression->term));
}
