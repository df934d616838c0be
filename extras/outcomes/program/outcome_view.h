/* The view of `warrant outcome`. */
#pragma once

#include "extras/outcomes/lib/bond_view.h"
#include "extras/outcomes/lib/probes_key.h"

/* `bonds` have followed the outcome. */
void outcome_print(Out *out, const Probes *probes, const WorldOutcome *outcome, const Bonds *bonds);
json_t *outcome_view_json(const WorldOutcome *outcome, const Bonds *bonds);
