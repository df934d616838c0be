/* `warrant mutate`: how many small faults in a passing snapshot its checks would catch. */
#pragma once

#include "examiner/record/shard_bundle.h"
#include "extras/mutation/lib/rule.h"
#include "extras/mutation/program/mutant_run.h"
#include "ledger/control_run.h"

typedef struct {
    RunOptions running;
    Strings paths;
    uint64_t most; /* 0 for the policy's */
    bool has_seed; /* else it follows from the snapshot and the baseline */
    uint64_t seed;
    Shard shard;
} MutationOptions;

typedef struct {
    Run original;
    bool has_passed;  /* the snapshot itself; if it has not, the rest is empty */
    Strings left_out; /* the checks that fail on a mere added comment */
    Mutants mutants;  /* that were tried, by path and place */
    size_t files;
    Digest draw;        /* of what chose the mutants, on which shards must agree */
    MutationRun record; /* but for its stamp and details */
} Mutation;

/* Records nothing. */
MUST_CHECK bool mutate(Pool *pool, const MutationOptions *options, Mutation *mutation,
                       Error *error);
void mutants_sort(Mutants *mutants);
/* What is stored of each mutant. */
json_t *mutant_json(const Mutant *mutant);
