/* With `min_mutation_score`, the checks must kill that share of this snapshot's mutants. */
#pragma once

#include "extras/mutation/lib/run_entry.h"
#include "gatekeeper/rule.h"

extern const Rule RULE_MUTATION;

/* The runs on the facts' snapshot, oldest first. */
const MutationRuns *mutation_runs(const Facts *facts);
/* The run that gives the snapshot its score under this baseline, or NULL. */
const MutationRun *standing_mutation(const Facts *facts, const Digest *baseline);
