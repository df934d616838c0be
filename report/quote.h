/* The view of `warrant quote`, and the line on a change's risk in those of other commands. */
#pragma once

#include "gatekeeper/decision.h"
#include "report/output.h"

/* A builder is not told the names of hidden checks. `source` has the options that chose the
 * snapshot. */
void quote_print(Out *out, const Decision *decision, const Strings *paths, const char *source,
                 bool is_for_builder);
json_t *quote_json(const Decision *decision, const Strings *paths, bool is_for_builder);
/* One line on a decision's class and what that has demanded; NULL if the policy has no classes. */
const char *risk_text(Pool *pool, const Decision *decision);
