/* The values that schemas and expressions speak of, and answers about them that may be open. */
#pragma once

#include "base/json.h"
#include "policy/yaml.h"

/* In this order, "and" is the least of two and "or" the greatest. */
typedef enum { TRUTH_NO, TRUTH_UNKNOWN, TRUTH_YES } Truth;

Truth truth_of(bool fact);
Truth truth_not(Truth truth);
Truth truth_and(Truth left, Truth right);
Truth truth_or(Truth left, Truth right);

/* A new number, or NULL if the text is not a finite decimal one. */
json_t *value_parse_number(const char *text);
/* A new value. As in YAML 1.2, only an unquoted true, false, null or number is not text. */
json_t *value_from_yaml(const Node *node);

/* Numbers are equal by their worth, so 1 is 1.0. No other types mix. */
bool value_equal(json_t *left, json_t *right);
bool value_is_among(json_t *value, json_t *array);
/* Below, at or above zero. */
int value_compare_numbers(const json_t *left, const json_t *right);
/* Characters, items or members. False for a value that has none of them. */
MUST_CHECK bool value_length(const json_t *value, size_t *length);
/* A text cut to a length that suits a message, and cleaned. */
const char *value_clip(Pool *pool, const char *text);
