/* The gatekeeper, which decides whether a snapshot earns a warrant for a gate.
 *
 * A decision is a function of its arguments alone: nothing in this folder reads a file or a clock.
 * That is what lets an audit derive an old decision again. The rules are described in rule.h. */
#pragma once

#include "gatekeeper/decision.h"

/* Decides on all the facts. The result may tell of hidden checks, so it is not for a builder. */
Decision gate_decide(Pool *pool, const Baseline *baseline, const Facts *recorded,
                     const Request *request);
/* The keys whose compromise withdraws a warrant, besides the one that has signed it. */
Digests gate_relied_on(Pool *pool, const Decision *decision, const Facts *facts);

/* A decision, with what the caller who asked for it may learn and do. */
typedef struct {
    Decision decision;     /* made on all the facts; this is what the ledger gets */
    Facts known;           /* the facts that the caller may know */
    Decision told;         /* made on `known` alone; this is what the caller is shown */
    bool must_be_recorded; /* the caller is to append `decision` to the ledger */
    bool lets_through;     /* the code may be merged or exported; implies `must_be_recorded` */
    bool may_deploy;
} GateResult;

/* Decides, and works out what follows. Every command that can let code through acts on this result
 * alone. A GateResult points into itself, so it must not be copied. */
void gate_answer(Pool *pool, const Baseline *baseline, const Facts *facts, const Request *request,
                 bool is_for_builder, GateResult *result);
