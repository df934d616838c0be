/* The entries that are evidence about the checks themselves. As in entry_data.h, each `_read` is
 * false if the data has another form. */
#pragma once

#include "ledger/entry_data.h"

/* A run of `warrant check --controls`. */
typedef struct {
    Stamp stamp;
    Digest baseline;
    bool is_sound;
    bool has_vacuous; /* a check that passes without code */
    Digest details;
    bool is_void; /* its key has since been declared compromised */
} ControlRun;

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

json_t *control_run_json(const ControlRun *run);
json_t *mutation_run_json(const MutationRun *run);
MUST_CHECK bool control_run_read(const Entry *entry, ControlRun *run);
MUST_CHECK bool mutation_run_read(Pool *pool, const Entry *entry, MutationRun *run);
/* A percentage, rounded down; 0 if there is no mutant. */
uint64_t mutation_score(const MutationRun *run);
