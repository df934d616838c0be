/* A shard's part of a mutation run, as it travels in a bundle. */
#pragma once

#include "extras/mutation/program/mutate.h"

json_t *shard_result_json(const Mutation *mutation);
/* Puts one bundle of each shard together. The result has no original run. */
MUST_CHECK bool shard_results_join(Pool *pool, const Bundle *bundles, size_t count,
                                   const Baseline *baseline, Mutation *mutation, Error *error);
