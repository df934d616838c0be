/* The keys `risk` and `probes`: what a change puts at stake, and how its outcome is seen. */
#pragma once

#include "policy/policy.h"
#include "policy/yaml_schema.h"

ReadValue read_risk;   /* RiskClasses */
ReadValue read_probes; /* Probes */

/* Each is NULL if there is none. */
json_t *risk_json(const RiskClasses *classes);
json_t *probes_json(const Probes *probes);

/* Of the probes of one gate. */
Digest probes_digest(const Probes *probes, const char *gate);
/* The classes that these paths are in, from the lowest up. With no path, that is the lowest. */
Strings risk_classify(Pool *pool, const RiskClasses *classes, const Strings *paths);
