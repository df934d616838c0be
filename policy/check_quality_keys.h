/* The keys of warrant.yaml about how well the checks check: controls, and mutation. */
#pragma once

#include "policy/policy.h"
#include "policy/yaml_schema.h"

ReadValue read_controls;   /* Controls */
ReadValue read_mutation;   /* MutationPolicy */
ReadValue read_percentage; /* Percentage */

/* Each is NULL if the key was not given. */
json_t *controls_json(const Controls *controls);
json_t *mutation_policy_json(const MutationPolicy *mutation);
