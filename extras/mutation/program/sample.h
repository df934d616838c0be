/* Which of a snapshot's possible faults are tried, and in what order. */
#pragma once

#include "base/file_tree.h"
#include "extras/mutation/program/edits.h"
#include "policy/checks.h"

typedef enum { MUTANT_UNTRIED, MUTANT_UNBUILT, MUTANT_KILLED, MUTANT_SURVIVED } MutantResult;
extern const char *const MUTANT_RESULT_NAMES[];

typedef struct {
    const TreeFile *file;
    const Language *language;
    Edit edit;
    uint64_t rank;

    MutantResult result;
    const Check *killer;
    Cause cause; /* if that check ended in an error */
    size_t line;
    const char *before; /* that line, cleaned */
    const char *after;
} Mutant;

typedef VEC(Mutant) Mutants;

typedef struct {
    Mutants mutants; /* by rank */
    uint64_t bound;  /* no higher rank can be among them */
    uint64_t possible;
    size_t files;
    bool is_whole; /* they include every file that the policy's patterns select */
} Sample;

typedef struct {
    const Strings *paths; /* patterns; with none, the policy's */
    const Strings *policy_paths;
    uint64_t seed;
    size_t most;
} SampleOptions;

MUST_CHECK bool sample_draw(Pool *pool, const Tree *tree, const SampleOptions *options,
                            Sample *sample, Error *error);
/* Gives the file with its fault, and fills in the mutant's line, in `lasting`. */
Buf sample_apply(Pool *pool, Pool *lasting, const Buf *text, Mutant *mutant);
