/* Deciding again what a gatekeeper has recorded, to see whether it told the truth. */
#pragma once

#include "gatekeeper/decision.h"

typedef struct {
    Decision decision;     /* its request has no gate if nothing could be derived */
    const char *falsehood; /* how the entry differs from `decision`, or NULL */
} Derivation;

/* Fails if a newer release made the decision. This release cannot derive such a decision, and so
 * must not call it false. */
MUST_CHECK bool derive_check_edition(const KeyRegistry *registry, const Entry *entry, Error *error);
/* `baseline` is the one that the entry names, and `facts` are those before it. */
Derivation derive_decision(Pool *pool, const Entry *entry, const Baseline *baseline,
                           const Facts *facts);
/* Of the keys that the decision rests on, the first to be declared compromised; or NULL. */
const RegisteredKey *derive_compromised(const KeyRegistry *registry, const Entry *entry,
                                        const Decision *decision, const Facts *facts);
/* Whether a warrant for `gate` rests on `action`: `action` is the gate itself, or a gate that it
 * comes after, directly or not. */
bool derive_rests_on(const Policy *policy, const Gate *gate, const char *action);
/* The distinct codes of a decision's reasons, such as "no_evidence, flaky". */
const char *derive_reason_codes(Pool *pool, const Decision *decision);
