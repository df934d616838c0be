/* The view of `warrant gate`. The private part is the decision itself. */
#pragma once

#include "report/reasons.h"

typedef struct {
    const char *action;
    Digest snapshot;
    const char *commit; /* or NULL */
    const char *into;   /* likewise */
    Strings delivers;
    Verdict verdict;
    bool is_dry_run;
    uint64_t entry; /* 0 if nothing was recorded */
    int64_t overridden_until;
    Notes reasons;
    Notes rebuttals;
    HiddenCounts hidden;
    Promises unmet;
} OpenVerdict;

OpenVerdict verdict_open(Pool *pool, const Baseline *baseline, const Facts *facts,
                         const Decision *decision, uint64_t entry);

/* `private` is NULL for a builder. */
void verdict_print(Out *out, const OpenVerdict *open, const Decision *private);
json_t *verdict_json(const OpenVerdict *open, const Decision *private);
Style verdict_style(Verdict verdict);
/* A gate's demands, on one line. */
const char *verdict_rule_text(Pool *pool, const Gate *gate);

/* Of a decision that is not recorded, by its verdict. */
extern const char *const GATE_STATES[];
