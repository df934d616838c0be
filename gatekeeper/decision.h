/* A decision, laid out as an argument, and the form in which the ledger keeps it. */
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
    /* It asks whether the gate could ever grant, so whatever can be measured counts as good. */
    bool is_hypothetical;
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
    const ControlRun *controls; /* NULL unless a gate demands them */
    RiskDemands demands;
    const Signoff *signoff; /* that it relies on, or NULL */
    bool is_base;           /* later snapshots may be held to its tests */
    bool needs_true_date;   /* a warrant starts something that runs out by the ledger's clock */
    const void *own[MOST_RULES]; /* see rule_note in rule.h */
};
