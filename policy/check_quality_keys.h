/* The keys of warrant.yaml that test the checks themselves: `controls` and `min_mutation_score`. */
#pragma once

#include "policy/policy.h"
#include "policy/yaml_schema.h"

ReadValue read_controls;   /* Controls */
ReadValue read_percentage; /* Percentage */

/* NULL if the key was not given. */
json_t *controls_json(const Controls *controls);
