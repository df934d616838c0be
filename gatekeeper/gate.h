/* The gatekeeper. A decision is a function of its arguments alone: nothing in this folder reads a
 * file or a clock. The rules are in the table of rule.h. */
#pragma once

#include "gatekeeper/decision.h"

Decision gate_decide(Pool *pool, const Baseline *baseline, const Facts *recorded,
                     const Request *request);
/* The keys whose compromise withdraws a warrant, besides the one that has signed it. */
Digests gate_relied_on(Pool *pool, const Decision *decision, const Facts *facts);

/* A decision, and what whoever has asked for it may learn and do. */
typedef struct {
    Decision decision; /* for the ledger */
    Facts known;       /* what the asker may know */
    Decision told;     /* the decision on that */
    bool is_recorded;
    bool lets_through; /* to a merge or an export; it is then recorded */
    bool may_deploy;
} GateResult;

/* Every command that can let code through acts on this alone. A GateResult points into itself, and
 * must not be copied. */
void gate_answer(Pool *pool, const Baseline *baseline, const Facts *facts, const Request *request,
                 bool is_for_builder, GateResult *result);
