/* The digest of a baseline, which is what an approval names. */
#pragma once

#include "policy/baseline.h"

/* Checks that the policy, the intent and the checks agree with each other, and sets the digest. */
MUST_CHECK bool baseline_seal(Baseline *baseline, Error *error);
/* The value whose canonical form has the baseline's digest. It names no check's statement, command
 * or file. */
json_t *baseline_json(const Baseline *baseline);
