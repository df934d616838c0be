/* No blocking violation of the contract may stand against the work. */
#pragma once

#include "gatekeeper/reason.h"
#include "ledger/violation.h"

typedef struct Facts Facts;
typedef struct Request Request;

/* Whether it stands against this work. `change` and `commit` may be NULL. */
bool violation_applies(const Violation *violation, const char *change, const Digest *snapshot,
                       const char *commit);
/* The violation that is this reason for a denial, or NULL. */
const Violation *violation_of_reason(const Reason *reason);
void violations_rebut(Pool *pool, const Baseline *baseline, const Facts *facts,
                      const Request *request, Reasons *rebuttals);
