/* The entry `mutation`, and the score that it gives. */
#pragma once

#include "ledger/entry_data.h"

/* A run of `warrant mutate`. */
typedef struct {
    Stamp stamp;
    Digest snapshot;
    Digest baseline;
    uint64_t seed;
    uint64_t possible;
    uint64_t mutants; /* of those, the ones that were tried and that build */
    uint64_t killed;
    bool is_whole; /* it had the usual seed, and was no narrower than the policy's `mutation` */
    Digest details;
    Digests bundles; /* if it was collected */
    Digests runners; /* their keys */
    bool is_void;
} MutationRun;

typedef VEC(MutationRun) MutationRuns;

json_t *mutation_run_json(const MutationRun *run);
/* False if the data has another form. */
MUST_CHECK bool mutation_run_read(Pool *pool, const Entry *entry, MutationRun *run);

/* A percentage, rounded down; 0 if there is no mutant. */
uint64_t mutation_score(const MutationRun *run);
/* "80%, with 8 of 10 mutants killed". */
const char *score_text(Pool *pool, const MutationRun *run);
json_t *score_json(const MutationRun *run);
