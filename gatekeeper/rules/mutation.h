/* With `min_mutation_score`, the checks must kill that share of this snapshot's mutants. */
#pragma once

#include "ledger/check_quality.h"

typedef struct Facts Facts;

/* The run that gives the snapshot its score under this baseline, or NULL. */
const MutationRun *standing_mutation(const Facts *facts, const Digest *baseline);
