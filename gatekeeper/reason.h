/* Why a gate denies, or what its warrant does not show.
 *
 * Each rule defines its own kinds of reason, with their codes and their words, in its file under
 * rules/. The kinds of rebuttal are in rebuttals.c. */
#pragma once

#include "base/text.h"
#include "ledger/entry_data.h"
#include "policy/baseline.h"

/* What a builder may learn from a reason. A reason about a visible check is always shown in
 * full. */
typedef enum {
    DISCLOSE_NOTHING,    /* at most, that a principal is needed */
    DISCLOSE_ALL,        /* the whole reason, unless it names a hidden check */
    DISCLOSE_UNVERIFIED, /* only that the checks must be run */
    DISCLOSE_UNMET,      /* only that the check's promises are unmet */
} Disclosure;

typedef struct Reason Reason;

typedef struct {
    const char *code; /* programs act on it, so it never changes */
    bool is_rebuttal;
    Disclosure disclosure;
    /* A kind has either fixed words or a function that writes them. If the reason is about a check,
     * the words follow that check's name. */
    const char *words;
    const char *(*describe)(Pool *pool, const Reason *reason);
    /* Adds the reason's detail to what the ledger keeps of it. May be NULL. */
    void (*record)(json_t *value, const Reason *reason);
} ReasonKind;

/* A reason for a denial, or a rebuttal. Members that its kind does not use are zero. */
struct Reason {
    const ReasonKind *kind;
    const Gate *gate; /* whose demand it concerns */
    const Check *check;
    const Finding *finding;
    Strings promises;
    const char *incident;
    uint64_t entry;     /* the ledger entry that it rests on, if it has no finding */
    const void *detail; /* only the file that defines its kind knows the type */
};

typedef VEC(Reason) Reasons;

/* The kinds that other modules act on. */
extern const ReasonKind REASON_NOT_APPROVED, REASON_BASELINE_CHANGED, REASON_TOO_FEW_APPROVALS,
    REASON_PRIOR_GATE, REASON_REVOKED, REASON_TOO_MANY_ATTEMPTS, REASON_NOT_PINNED,
    REASON_NO_EVIDENCE, REASON_CHECK_FAILED, REASON_FLAKY, REASON_NO_SIGNOFF;

/* The whole sentence. It may hold any bytes, so clean it before it is shown. */
const char *reason_text(Pool *pool, const Reason *reason);
/* The list as the ledger keeps it: codes and facts, and no wording. */
json_t *reasons_json(const Reasons *reasons);
/* "a, b and 3 more". */
const char *name_sample_text(Pool *pool, const NameSample *sample);
