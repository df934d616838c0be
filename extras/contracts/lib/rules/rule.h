/* The extra's one row in the table of rules. Under a contract, a gate demands that
 *   1. no blocking violation stands against the work (violations.h);
 *   2. the files that may not be written were found unchanged (guarded_files.h);
 *   3. no compromised key chose the base with which they were compared (guarded_files.h);
 *   4. the change's last run has ended, since only then is a run judged. */
#pragma once

#include "extras/contracts/lib/rules/guarded_files.h"
#include "extras/contracts/lib/rules/violations.h"

typedef struct {
    Violations violations;
    GuardedFiles files;
} ContractFacts;

extern const Rule RULE_CONTRACTS;

/* Zeroed ones while no entry has concerned the row. */
const ContractFacts *contract_facts(const Facts *facts);
ContractFacts *contract_facts_to_change(Pool *pool, Facts *facts);
