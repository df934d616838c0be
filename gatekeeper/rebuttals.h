/* Rebuttals: the known limits of a decision, such as a promise that no check covers or a check that
 * had the network. They tell a reader what the evidence does not show, and never change a
 * verdict. */
#pragma once

#include "gatekeeper/decision.h"

/* The decision must have its reasons and grounds. `pending` has an element for each promise. */
Reasons rebuttals_find(Pool *pool, const Baseline *baseline, const Facts *facts,
                       const Decision *decision, const bool *pending);
