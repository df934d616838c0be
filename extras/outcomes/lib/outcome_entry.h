/* What probes found in the world after a warrant was acted on. */
#pragma once

#include "ledger/entry_data.h"

typedef enum { MATCH_INCONCLUSIVE, MATCH_YES, MATCH_NO } Match;
extern const char *const MATCH_NAMES[];

/* Of several outcomes of one warrant, the greatest counts. */
typedef enum { OUTCOME_UNVERIFIABLE, OUTCOME_WARRANTED, OUTCOME_REFUTED } OutcomeVerdict;
extern const char *const OUTCOME_NAMES[];

typedef struct {
    const char *probe;
    bool is_independent;
    Match match;
    Digest output;
    const char *words; /* that output, cleaned; NULL unless it has just been run */
} ProbeResult;

typedef VEC(ProbeResult) ProbeResults;

typedef struct {
    Stamp stamp;
    uint64_t warrant;
    const char *action;
    Digest snapshot;
    Digest baseline;
    Digest probes;
    const char *builder;
    const char *harness; /* or NULL */
    const char *domain;
    ProbeResults results;
    OutcomeVerdict verdict;
    Digest claim;         /* its text is empty if there is none */
    const char *incident; /* that it has opened, or NULL */
} WorldOutcome;

OutcomeVerdict outcome_derive(const ProbeResults *results);
json_t *outcome_json(const WorldOutcome *outcome);
/* False too if its verdict is not the one that its results give. */
MUST_CHECK bool outcome_read(Pool *pool, const Entry *entry, WorldOutcome *outcome);
