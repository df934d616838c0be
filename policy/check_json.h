/* A check as JSON. This is the form that is digested and stored, so it holds all that can change
 * the check's result. */
#pragma once

#include "policy/checks.h"

/* The value whose canonical form has the check's digest. */
json_t *check_definition_json(const Check *check, const SandboxPolicy *sandbox);
/* Adds `trials` and `pass_at_least` to an object if there is more than one trial, and gives it
 * back. */
json_t *check_put_trials(json_t *value, const Check *check);
