/* The gatekeeper. A decision is a function of its arguments alone: nothing in this folder reads a
 * file or a clock. */
#pragma once

#include "gatekeeper/decision.h"

Decision gate_decide(Pool *pool, const Baseline *baseline, const Facts *facts,
                     const Request *request);
