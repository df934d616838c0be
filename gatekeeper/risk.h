/* The classes of risk that a change is in, from the paths that it differs in. */
#pragma once

#include "gatekeeper/latest_warrants.h"
#include "gatekeeper/risk_demands.h"

typedef enum {
    MEASURED_ON_NAMED_BASE,
    MEASURED_ON_WARRANTS, /* or on nothing, if there are none */
    MEASURED_IN_PART,     /* the base is in doubt or lost, so deletions may have gone unseen */
} Measure;

/* Fills in all of `risk` but its base, which it has. */
void risk_judge(Pool *pool, const RiskClasses *classes, const LatestWarrants *warrants,
                const Strings *paths, Measure measure, Risk *risk);
