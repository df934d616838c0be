/* Where each check, and each promise, stands on one snapshot. */
#pragma once

#include "gatekeeper/facts.h"
#include "policy/baseline.h"

typedef enum {
    CHECK_UNRUN,
    CHECK_PASSED,
    CHECK_FAILED,  /* it failed, or hit a limit */
    CHECK_FLAKY,   /* it did that and also passed, which earns nothing */
    CHECK_ERRORED, /* only the machinery failed */
} CheckState;

typedef struct {
    CheckState state;
    const Finding *pass; /* the best isolated, then the latest */
    const Finding *latest_pass;
    const Finding *voided;      /* the latest pass that a compromised key has signed */
    const Finding *failure;     /* the latest that stands */
    const Finding *error;       /* the latest of the machinery */
    const Reopening *reopening; /* if one has set a failure aside */
    bool has_other_pinning;     /* it has a result that was held to other tests */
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

/* One for each promise of the intent. */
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

/* The facts as a builder may know them. They lack the results of the hidden checks of pending
 * promises that no attempt was counted for, and of all hidden checks once its attempts are spent.
 */
Facts facts_for_builder(Pool *pool, const Baseline *baseline, const Facts *facts,
                        const char *change, const Strings *delivers);
