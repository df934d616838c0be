/* The key `builder` of warrant.yaml: what an agent gets in the cell in which it works. */
#pragma once

#include "policy/policy.h"
#include "policy/yaml_schema.h"

ReadValue read_builder; /* BuilderPolicy */
/* NULL if the policy does not have the key. */
json_t *builder_json(const BuilderPolicy *builder);
