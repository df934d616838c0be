/* A decision, laid out as an argument, and the form in which the ledger keeps it. */
#pragma once

#include "gatekeeper/check_standing.h"
#include "gatekeeper/risk_demands.h"

/* The rules as one release had them. A decision records the edition that made it, and an audit
 * derives it again under that one. */
typedef enum {
    EDITION_UNSTATED, /* in a request: the newest */
    EDITION_1,
    EDITION_2,
    EDITION_NEWEST = EDITION_2,
} Edition;

/* Their names are stable: programs act on them. */
typedef enum {
    /* Reasons for a denial. */
    REASON_NOT_APPROVED,
    REASON_BASELINE_CHANGED,
    REASON_NO_CHECKS,
    REASON_NO_EVIDENCE,
    REASON_CHECK_FAILED,
    REASON_CHECK_ERROR,
    REASON_FLAKY,
    REASON_WEAK_STRENGTH,
    REASON_WEAK_ISOLATION,
    REASON_UNCOVERED,
    REASON_INCIDENT_OPEN,
    REASON_PRIOR_GATE,
    REASON_TOO_FEW_APPROVALS,
    REASON_STALE_EVIDENCE,
    REASON_VOID_EVIDENCE,
    REASON_REVOKED,
    REASON_TOO_MANY_ATTEMPTS,
    REASON_VIOLATION,
    REASON_CONTRACT_UNCHECKED,
    REASON_RUN_UNFINISHED,
    REASON_NO_CONTROLS,
    REASON_CONTROLS_FAILED,
    REASON_NO_MUTATION_SCORE,
    REASON_LOW_MUTATION_SCORE,
    REASON_NO_SIGNOFF,
    REASON_OUT_OF_CREDIT,
    REASON_NOT_PINNED,
    /* Rebuttals: the known limits of the argument. */
    REBUTTAL_UNCHECKED,
    REBUTTAL_PENDING,
    REBUTTAL_VISIBLE_ONLY,
    REBUTTAL_JUDGED_ONLY,
    REBUTTAL_SHARED_ONLY,
    REBUTTAL_UNSANDBOXED,
    REBUTTAL_NETWORK,
    REBUTTAL_SETUP,
    REBUTTAL_EARLIER_ERROR,
    REBUTTAL_REOPENED,
    REBUTTAL_INCIDENT_UNGUARDED,
    REBUTTAL_LEFT_OUT,
    REBUTTAL_REINSTATED,
    REBUTTAL_ATTEMPTS,
    REBUTTAL_CONTRACT_WARNING,
    REBUTTAL_NO_RUN,
    REBUTTAL_ASSUMED_BASE,
    REBUTTAL_TRIALS,
    REBUTTAL_MUTANTS,
    REBUTTAL_FAILING_TESTS,
    REBUTTAL_UNPINNED_TESTS,
    REBUTTAL_BUILDERS_TESTS,
    REBUTTAL_SHARED_TESTS,
} ReasonCode;

extern const char *const REASON_NAMES[];

/* What a builder may learn from a reason that is not about a visible check. */
typedef enum {
    DISCLOSE_NOTHING,    /* at most that a principal is needed */
    DISCLOSE_ALL,        /* unless it names a hidden check */
    DISCLOSE_UNVERIFIED, /* that the checks must be run */
    DISCLOSE_UNMET,      /* that the check's promises are unmet */
} Disclosure;

Disclosure reason_disclosure(ReasonCode code, Cause cause);

/* A reason or a rebuttal. Members that its code has no use for are zero. */
typedef struct {
    ReasonCode code;
    const Gate *gate; /* whose rule it concerns */
    const Check *check;
    const Finding *finding;
    Strings promises;
    const char *incident;
    Strings paths; /* the first few of `count` */
    size_t count;
    const Revocation *revocation;
    uint64_t approvals;
    uint64_t required; /* of those */
    const Violation *violation;
    size_t attempts; /* of the change */
    size_t attempts_in_all;
    uint64_t most_attempts;
    const ControlRun *controls;
    const MutationRun *mutation;
    const RiskDemands *demands;
    bool has_other_pinning;
} Reason;

typedef VEC(Reason) Reasons;

struct Request {
    Edition edition;
    const Gate *gate;
    Strings delivers;
    Strings left_out; /* of the snapshot; the first few will do */
    size_t more_left_out;
    const char *commit;  /* that it is of, or NULL */
    const char *into;    /* what that is merged into, or NULL */
    const char *change;  /* or NULL */
    const char *builder; /* likewise */
    const char *harness; /* likewise */
    Pinning pinning;
    Checkout checkout;    /* only with a reference */
    Strings in_workspace; /* only without one: the IDs of the shared checks that run there */
    PromiseLanding landing;
    Risk risk;
    bool is_review; /* nothing new is at stake, so it needs no sign-off and no bond */
    int64_t now;
    /* How far the gatekeeper's own clock is behind that, if by much. Nobody can tell which of the
     * two is right, so whatever runs out must hold by both. */
    int64_t lag;
};

typedef enum { VERDICT_DENIED, VERDICT_OVERRIDDEN, VERDICT_GRANTED } Verdict;
extern const char *const VERDICT_NAMES[];

typedef struct {
    const Check *check;
    const Finding *pass;
} Ground;

struct Decision {
    Verdict verdict;
    Request request;
    Digest snapshot;
    Digest baseline;
    const Approvals *backing; /* NULL unless this baseline is the approved one */
    VEC(const Check *) binding;
    VEC(Ground) grounds;
    Strength qualifier; /* the weakest of the grounds, if there are any */
    Reasons reasons;
    Reasons rebuttals;
    const Override *override;
    const ControlRun *controls; /* each NULL unless a gate demands it */
    const MutationRun *mutation;
    RiskDemands demands;
    const Signoff *signoff; /* that it relies on, or NULL */
    bool is_base;           /* later snapshots may be held to its tests */
    bool holds_bond;        /* that of its stakes */
};

EntryType decision_entry_type(const Decision *decision);
json_t *decision_json(const Decision *decision);
/* The request behind a recorded decision, but for its gate, which is the one named `action`. False
 * if the data is malformed. Its edition may be newer than this program knows. */
MUST_CHECK bool request_read(Pool *pool, const Entry *entry, const char **action, Request *request);
