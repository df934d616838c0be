/* What the recorded results say of each check and each promise, on one snapshot.
 *
 * A check's "standing" sums up its findings, which are the results of its runs. A failure "stands",
 * and so blocks the check whatever passes follow, until a principal reopens it. Otherwise a builder
 * could run a flaky check until it passed. */
#pragma once

#include "gatekeeper/facts.h"
#include "policy/baseline.h"

typedef enum {
    CHECK_UNRUN,
    CHECK_PASSED,
    CHECK_FAILED,  /* it failed, or hit a limit */
    CHECK_FLAKY,   /* it has both a standing failure and a pass, which earns nothing */
    CHECK_ERRORED, /* it could not be run, which says nothing of the code */
} CheckState;

/* Each pointer is NULL if there is no such finding. */
typedef struct {
    CheckState state;
    const Finding *pass; /* the most isolated pass, and of those the latest */
    const Finding *latest_pass;
    const Finding *voided;      /* the latest pass that a compromised key has signed */
    const Finding *failure;     /* the latest failure that stands */
    const Finding *error;       /* the latest run that could not start */
    const Reopening *reopening; /* set if a reopening has set a failure aside */
    bool has_other_pinning;     /* a result was left out, being for another pin or base */
} Standing;

Standing standing_of(const Facts *facts, const Check *check);
/* The finding that decides the state, or NULL if the check has not been run. */
const Finding *standing_finding(const Standing *standing);

typedef enum { PROMISE_UNCHECKED, PROMISE_KEPT, PROMISE_BROKEN } PromiseState;
extern const char *const PROMISE_STATE_NAMES[];

typedef struct {
    PromiseState state;
    VEC(const Check *) checks; /* that cover it */
} PromiseStanding;

/* Returns an array with one element for each promise of the intent. */
PromiseStanding *standing_of_promises(Pool *pool, const Baseline *baseline, const Facts *facts);

/* For each promise of the intent, whether it is pending: named so by the policy, not delivered on
 * the ledger, not landed in the snapshot, and not among `delivers`. */
bool *pending_promises(Pool *pool, const Baseline *baseline, const Facts *facts,
                       const Strings *delivers);
/* Whether a check covers only pending promises. */
bool check_is_pending(const Check *check, const bool *pending);
/* The IDs of the promises that are marked, in the intent's order. */
Strings marked_promises(Pool *pool, const Intent *intent, const bool *marks);
/* The IDs of the checks that guard against an incident. */
Strings incident_guards(Pool *pool, const Checks *checks, const char *incident);

typedef enum { APPROVAL_NONE, APPROVAL_STALE, APPROVAL_CURRENT } ApprovalState;
extern const char *const APPROVAL_STATE_NAMES[];

ApprovalState approval_state(const Baseline *baseline, const Facts *facts);
/* What an approval of this policy records: each gate's `approvals`, or that of a gate that it comes
 * after if that is more. */
Quorums approval_quorums(Pool *pool, const Policy *policy);

/* The facts as a builder may know them. Every result of a hidden check that a builder learns must
 * cost an attempt. So these facts lack the hidden results of pending promises for which no attempt
 * was counted, and all hidden results once the change's attempts are spent. */
Facts facts_for_builder(Pool *pool, const Baseline *baseline, const Facts *facts,
                        const char *change, const Strings *delivers);
