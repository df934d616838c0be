/* A warrant as a SLSA Verification Summary Attestation, for tools that know nothing of ledgers. */
#pragma once

#include "auditor/decision_case.h"

/* Fails, as a plain no, unless the warrant stands: it was not withdrawn or refuted, the baseline is
 * still `current`, and the gate would grant again. Call this before attest_seal, because the tools
 * that read an attestation check its signature and not its verdict. */
MUST_CHECK bool attest_check_standing(const Ledger *ledger, const DecisionCase *warrant,
                                      const Baseline *current, Error *error);
Buf attest_seal(Pool *pool, const Ledger *ledger, const DecisionCase *warrant, const Key *key);
