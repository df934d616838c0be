/* Holds a run's input and output to a contract's schemas and conditions. */
#pragma once

#include "extras/contracts/lib/format/contract.h"

/* A clause that does not hold. */
typedef struct {
    const char *clause; /* such as "postconditions.NAME" or "outputs.schema" */
    const char *message;
    bool is_blocking;
} Breach;

typedef VEC(Breach) Breaches;

/* `input` and `output` are NULL if there is none. `checks` has, by ID, each visible check that has
 * evidence: {"exit_code": a number or null, "status": "pass", "fail" or "error"}. */
Breaches contract_judge_input(Pool *pool, const Contract *contract, json_t *input);
Breaches contract_judge_output(Pool *pool, const Contract *contract, json_t *input, json_t *output,
                               json_t *checks);
