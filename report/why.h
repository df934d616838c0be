/* The view of `warrant why`: from a decision to its rule, approval, evidence and promises. For the
 * principal, or whoever holds a pack. */
#pragma once

#include "auditor/decision_case.h"
#include "report/output.h"

typedef struct {
    const DecisionCase *traced;
    const KeyRegistry *registry;
    const char *loss; /* evidence that is missing or altered, or NULL */
    int64_t now;
} Trace;

void why_print(Out *out, const Trace *trace);
json_t *why_json(const Trace *trace);
