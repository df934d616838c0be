/* Compares the files that a contract does not let an agent write with the change's base. */
#pragma once

#include "examiner/record/contract_guard.h"

extern const ContractGuard CONTRACT_GUARD;
