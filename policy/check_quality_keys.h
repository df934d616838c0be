/* The keys of warrant.yaml about how well the checks check. */
#pragma once

#include "policy/policy.h"
#include "policy/yaml_schema.h"

ReadValue read_controls;   /* Controls */
ReadValue read_percentage; /* Percentage */

/* NULL if the key was not given. */
json_t *controls_json(const Controls *controls);
