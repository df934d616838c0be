/* A warrant can follow from its evidence and still have proved wrong in use. */
#pragma once

#include "auditor/decision_case.h"

/* What the ledger holds against the warrant: a later failure of a check that it rests on, a refuted
 * outcome, or an incident. NULL if nothing. */
const char *refutation_find(Pool *pool, const DecisionCase *warrant);
