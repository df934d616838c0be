/* The known limits of a decision: what its evidence does not show. They never change a verdict. */
#pragma once

#include "gatekeeper/decision.h"

Reasons rebuttals_find(Pool *pool, const Baseline *baseline, const Facts *facts,
                       const Decision *decision, const bool *pending);
