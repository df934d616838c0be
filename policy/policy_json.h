/* The policy as JSON, with its defaults filled in. This is the form that is digested and stored.
 *
 * Some keys are left out while they have their default. A new key must be too, or the digest of
 * every approved policy would change. */
#pragma once

#include "policy/policy.h"

json_t *policy_json(const Policy *policy);
json_t *policy_gate_json(const Gate *gate);
/* All that shapes a cell, but for the steps. */
json_t *policy_sandbox_json(const SandboxPolicy *sandbox);
json_t *policy_step_json(const Step *step);
json_t *policy_setup_json(const Steps *setup);
