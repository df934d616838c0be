/* The view of `warrant mutate`, which is only ever a principal's. */
#pragma once

#include "extras/mutation/program/mutate.h"
#include "report/shared_rows.h"

/* `standing` is the run that gates go by now, or NULL. */
void mutation_print(Out *out, const Baseline *baseline, const Mutation *mutation,
                    const MutationRun *standing);
json_t *mutation_json(const Baseline *baseline, const Mutation *mutation,
                      const MutationRun *standing);
