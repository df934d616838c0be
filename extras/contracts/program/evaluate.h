/* Evaluates a parsed condition to yes, no or unknown. */
#pragma once

#include "extras/contracts/lib/format/expression.h"

/* A root that is absent is NULL. */
Truth expression_evaluate(const Expression *expression, json_t *const roots[ROOT_COUNT]);
