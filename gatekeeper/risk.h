/* Puts a change into the policy's classes of risk, by the paths in which it differs from its
 * base. */
#pragma once

#include "gatekeeper/latest_warrants.h"
#include "gatekeeper/risk_demands.h"

/* What the changed paths were found against. */
typedef enum {
    MEASURED_ON_NAMED_BASE,
    MEASURED_ON_WARRANTS, /* the gate's last warrant, or the empty snapshot if it has none */
    MEASURED_IN_PART,     /* the base is in doubt or lost, so deletions may have gone unseen */
} Measure;

/* Fills in the classes, `changed` and `spent`. The caller has set `risk->base`. */
void risk_judge(Pool *pool, const RiskClasses *classes, const LatestWarrants *warrants,
                const Strings *paths, Measure measure, Risk *risk);
