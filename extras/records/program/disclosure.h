/* What may be published of a recorded decision: no more than a builder is told. An export is made
 * from this struct alone, and it has no field for hidden material.
 *
 * The digests of the baseline, the policy and hidden evidence are left out too, since a reader
 * could try guesses at their contents against them. */
#pragma once

#include "base/common_types.h"
#include "ledger/ledger.h"

/* A visible check's run on which the decision rests. */
typedef struct {
    const char *id;
    Strings covers;
    Digest definition; /* stored only if the baseline was approved */
    Result result;
    const char *cause; /* or NULL */
    Isolation isolation;
    Digest output;
} OpenRun;

/* A reason or a rebuttal. Members that its code has no use for are zero. */
typedef struct {
    const char *code;
    const char *gate;
    const char *check;
    const char *incident;
    Strings promises;
} OpenReason;

typedef VEC(OpenReason) OpenReasons;

typedef struct {
    const char *action;
    Digest snapshot;
    const char *commit; /* or NULL */
    Strings delivers;
    bool is_approved;
    Digest intent;

    /* The gate's selectors can name hidden checks, and cover_all_intent tells what they cover. */
    const char *min_strength;
    const char *min_isolation;
    Strings after;

    VEC(OpenRun) runs;
    size_t hidden_passed;
    size_t hidden_failed;
    OpenReasons reasons;
    OpenReasons rebuttals;
} PublicDecision;

/* `entry` is a decision. Texts point into it, and into the pool. */
MUST_CHECK bool disclosure_read(Pool *pool, const Store *store, const Entry *entry,
                                PublicDecision *disclosure, Error *error);
