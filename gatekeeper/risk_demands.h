/* What a change's classes of risk add to a gate's demands. */
#pragma once

#include "gatekeeper/facts.h"
#include "policy/baseline.h"

/* What the gatekeeper has found of a change. The ledger holds nothing to derive it from. */
typedef struct {
    Strings classes;  /* from the lowest up; with none that the policy knows, the highest counts */
    uint64_t changed; /* how many paths */
    Digest base;      /* the snapshot that it differs from; its text is empty if there is none */
    uint64_t spent;   /* sign-offs before this entry do not count; or 0 */
    /* The name of a base that was given and does not count, or NULL. It is not recorded. */
    const char *unvouched;
} Risk;

typedef struct {
    Strings classes; /* empty if the policy has none */
    Strings selectors;
    bool demands_signoff;
    const Signoff *signoff; /* or NULL */
    Bond bond;              /* its amount is 0 if none is demanded */
    const Bond *covering;   /* an earlier warrant's, that will do; or NULL */
    int64_t available;
} RiskDemands;

/* The demands of all the classes hold, so that touching a higher one is no way round a lower. */
RiskDemands risk_demands_find(Pool *pool, const Policy *policy, const Facts *facts,
                              const Gate *gate, const Risk *risk, const char *builder, int64_t now);
bool risk_demands_lack_credit(const RiskDemands *demands);
/* Whether a warrant would hold a new bond. */
bool risk_demands_hold_bond(const RiskDemands *demands);
/* A copy that lasts as long as the pool. */
const RiskDemands *risk_demands_keep(Pool *pool, const RiskDemands *demands);
