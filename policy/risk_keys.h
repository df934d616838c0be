/* The key `risk`: the classes that a change can be in, and what each demands. */
#pragma once

#include "policy/policy.h"
#include "policy/yaml_schema.h"

ReadValue read_risk; /* RiskClasses */

/* NULL if there is no class. */
json_t *risk_json(const RiskClasses *classes);
/* The classes that these paths are in, from the lowest up. With no path, that is the lowest. */
Strings risk_classify(Pool *pool, const RiskClasses *classes, const Strings *paths);
