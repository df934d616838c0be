/* The key `builder` of warrant.yaml. */
#pragma once

#include "policy/policy.h"
#include "policy/yaml_schema.h"

ReadValue read_builder; /* BuilderPolicy */
/* NULL if it is not given. */
json_t *builder_json(const BuilderPolicy *builder);
