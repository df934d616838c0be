/* A contract's budgets and conditions, held against how a run has ended. The contract may be NULL.
 */
#pragma once

#include "builder/cell/agent.h"

/* What the agent says that it has spent. */
typedef struct {
    bool is_malformed;
    bool has_tokens;
    bool has_cost;
    uint64_t tokens;
    uint64_t cost; /* millionths of a dollar */
} Usage;

Usage usage_read(const Buf *file);
json_t *usage_json(const Usage *usage);

/* In seconds, for the next run. */
uint64_t run_limits_timeout(const Contract *contract, const Budgets *used);
/* Adds the run to `used`. Gives the budgets that are overspent, and commits that were forbidden. */
Breaches run_limits_spend(Pool *pool, const Contract *contract, const AgentEnd *end,
                          const Usage *usage, Budgets *used);
/* The name of a budget that leaves nothing for another run, or NULL. */
const char *run_limits_spent(const Contract *contract, const Budgets *used);

/* What conditions can ask of the checks, from `verify --json` of this snapshot. That may be NULL.
 */
json_t *run_limits_checks(Pool *pool, const json_t *results, const Digest *snapshot);
Breaches run_limits_judge(Pool *pool, const Contract *contract, json_t *input, const Buf *output,
                          const Usage *usage, json_t *checks);
