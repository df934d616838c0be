/* No blocking violation of the contract may stand against the work. */
#pragma once

#include "ledger/violation.h"

typedef struct Facts Facts;

/* Whether it stands against this work. `change` and `commit` may be NULL. */
bool violation_applies(const Violation *violation, const char *change, const Digest *snapshot,
                       const char *commit);
