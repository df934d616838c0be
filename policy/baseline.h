/* The baseline: the policy, the intent and the checks, which a principal approves under one digest.
 * baseline_digest.h computes that digest. */
#pragma once

#include "policy/checks.h"
#include "policy/contract_file.h"

typedef struct {
    Policy policy;
    Intent intent;
    Checks checks;
    const ContractFile *contract; /* or NULL. Of a stored baseline only its digest is filled in */
    Digest digest;
} Baseline;
