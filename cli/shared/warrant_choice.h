/* The warrant that `pack` and `attest` are about. */
#pragma once

#include "auditor/decision_case.h"
#include "cli/shared/output_file.h"

/* Finds the decision that the options choose, and leaves the ledger open. Fails, as a plain no,
 * unless that decision is a warrant and follows from the ledger. */
MUST_CHECK bool warrant_choice_open(Session *session, DecisionCase *warrant, Error *error);
/* Says that `what` was written, unless it went to standard output. */
void warrant_choice_confirm(const Session *session, const DecisionCase *warrant,
                            const OutputFile *destination, const char *what, const Key *key);
