/* The view of `warrant gate`. A builder's is made from an OpenGateView alone. A principal's also
 * has the Decision, as its private part. */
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
    WordedReasons reasons;
    WordedReasons rebuttals;
    HiddenCounts hidden;
    Promises unmet;
} OpenGateView;

OpenGateView gate_view_open(Pool *pool, const Baseline *baseline, const Facts *facts,
                            const Decision *decision, uint64_t entry);

/* `private` is NULL for a builder. */
void gate_view_print(Out *out, const OpenGateView *open, const Decision *private);
json_t *gate_view_json(const OpenGateView *open, const Decision *private);
WordedReasons gate_view_reasons(Pool *pool, const OpenGateView *open, const Decision *private);

/* "2 of 3 checks passed: A, B (judged)". It names hidden checks, so it is for a principal. */
const char *gate_view_grounds_text(Pool *pool, const Decision *decision);
Style gate_view_style(Verdict verdict);
/* A gate's demands, on one line. */
const char *gate_view_rule_text(Pool *pool, const Gate *gate);

/* For each verdict, the words for a decision that is not recorded, such as "would deny". */
extern const char *const GATE_STATES[];
