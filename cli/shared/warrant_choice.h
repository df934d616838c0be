/* The warrant that `pack` and `attest` are about. */
#pragma once

#include "auditor/decision_case.h"
#include "cli/shared/output_file.h"

/* Leaves the ledger open. Fails, as a plain no, unless the chosen decision is a true warrant. */
MUST_CHECK bool choice_open(Session *session, DecisionCase *warrant, Error *error);
/* Says that `what` was written, unless it went to standard output. */
void choice_confirm(const Session *session, const DecisionCase *warrant,
                    const OutputFile *destination, const char *what, const Key *key);
