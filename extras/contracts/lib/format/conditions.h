/* What must hold before and after a run, as the loader leaves it for judging and comparing. */
#pragma once

#include "extras/contracts/lib/format/expression.h"

typedef struct {
    const char *name;
    const char *text;
    Expression expression; /* with no term if the text asks for an outside evaluator */
    bool is_blocking;
} Condition;

/* The input's side, or the output's. */
typedef struct {
    json_t *schema; /* or NULL */
    VEC(Condition) conditions;
} Side;

struct Conditions {
    Side before;
    Side after;
};
