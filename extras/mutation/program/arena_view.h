/* The view of `warrant arena`: several workspaces for one intent, side by side. */
#pragma once

#include "gatekeeper/decision.h"
#include "ledger/build_spending.h"
#include "report/shared_rows.h"

typedef struct {
    const char *workspace; /* as it was given */
    const Facts *facts;
    const Decision *decisions; /* for each gate */
    uint64_t check_milliseconds;
    Spending spending;
} Candidate;

typedef VEC(Candidate) Candidates;

void arena_print(Out *out, const Baseline *baseline, const Candidates *candidates);
json_t *arena_json(const Baseline *baseline, const Candidates *candidates);
