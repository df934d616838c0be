/* What a gate is asked (a Request), and what it answers (a Decision).
 *
 * A decision is laid out as an argument. Its "grounds" are the passes that it relies on, its
 * "backing" is the principals' approval of the checks, its "qualifier" is how strong the grounds
 * are, and its "rebuttals" are what the evidence does not show. A denial also has "reasons". */
#pragma once

#include "gatekeeper/check_standing.h"
#include "gatekeeper/reason.h"
#include "gatekeeper/risk_demands.h"

/* The rules as one release had them. A decision records the edition that made it, and an audit
 * derives it again under that one. */
typedef enum {
    EDITION_UNSTATED, /* in a request: the newest */
    EDITION_1,
    EDITION_2,
    EDITION_NEWEST = EDITION_2,
} Edition;

struct Request {
    Edition edition;
    const Gate *gate;
    Strings delivers;     /* the pending promises that the snapshot claims to keep */
    Strings left_out;     /* the first few paths that are left out of the snapshot */
    size_t more_left_out; /* how many other paths are left out */

    /* Each of these five may be NULL. */
    const char *commit; /* that the snapshot was taken from */
    const char *into;   /* what that commit is merged into */
    const char *change;
    const char *builder;
    const char *harness;

    Pinning pinning;      /* the pin and the base whose tests the snapshot is held to */
    Checkout checkout;    /* where the snapshot came from; set only with a pin */
    Strings in_workspace; /* without a pin: the shared checks that run in the workspace */
    PromiseLanding landing;
    Risk risk;

    /* A review asks whether the gate still grants. It lets nothing new through, so it needs no
     * sign-off and no bond. */
    bool is_review;
    /* Asks whether the gate could ever grant, so whatever can still be measured counts as good. */
    bool is_hypothetical;

    int64_t now; /* by the ledger's dates */
    /* The seconds by which the gatekeeper's own clock is behind `now`, or 0 if it is not far
     * behind. Nobody can tell which of the two is right, so whatever expires must be valid by
     * both. */
    int64_t lag;
};

typedef enum { VERDICT_DENIED, VERDICT_OVERRIDDEN, VERDICT_GRANTED } Verdict;
extern const char *const VERDICT_NAMES[];

/* A check that has passed, with the pass that the decision relies on. */
typedef struct {
    const Check *check;
    const Finding *pass;
} Ground;

struct Decision {
    Verdict verdict;
    Request request;
    Digest snapshot;
    Digest baseline;
    const Approvals *backing;   /* NULL unless this baseline is the approved one */
    VEC(const Check *) binding; /* the checks that must pass, for this gate or an earlier one */
    VEC(Ground) grounds;
    Strength qualifier; /* the weakest of the grounds, if there are any */
    Reasons reasons;
    Reasons rebuttals;
    const Override *override;   /* NULL unless the verdict is VERDICT_OVERRIDDEN */
    const ControlRun *controls; /* NULL unless a gate demands them */
    RiskDemands demands;
    const Signoff *signoff;      /* that it relies on, or NULL */
    bool is_base;                /* later snapshots may be held to this snapshot's tests */
    bool needs_true_date;        /* a warrant would start something that expires, such as a bond */
    const void *own[MOST_RULES]; /* see rule_note in rule.h */
};
