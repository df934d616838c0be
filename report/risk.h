/* The views of `quote`, `bond list` and `outcome`. */
#pragma once

#include "gatekeeper/decision.h"
#include "report/output.h"

/* A builder is not told the names of hidden checks. */
void quote_print(Out *out, const Decision *decision, const Strings *paths, bool is_for_builder);
json_t *quote_json(const Decision *decision, const Strings *paths, bool is_for_builder);
/* One line on a decision's class, sign-off and bond; NULL if the policy has no classes. */
const char *stakes_text(Pool *pool, const Decision *decision);

/* Of one builder, or with NULL of all. */
void bonds_print(Out *out, const Bonds *bonds, const char *only, int64_t now);
json_t *bonds_json(const Bonds *bonds, const char *only, int64_t now);
json_t *bond_json(const Bond *bond, int64_t now);

/* `bonds` have followed the outcome. */
void outcome_print(Out *out, const Probes *probes, const WorldOutcome *outcome, const Bonds *bonds);
json_t *outcome_view_json(const WorldOutcome *outcome, const Bonds *bonds);
