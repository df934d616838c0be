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
    const char *untrusted_base;
} Risk;

typedef struct {
    Strings classes; /* empty if the policy has none */
    Strings selectors;
    bool demands_signoff;
    bool falls_back_on_signoff; /* an extra's demand is unmet, and a sign-off may take its place */
    const Signoff *signoff;     /* or NULL */
} RiskDemands;

/* The demands of all the classes hold, so that touching a higher one is no way round a lower. */
RiskDemands risk_demands_find(Pool *pool, const Policy *policy, const Facts *facts,
                              const Gate *gate, const Risk *risk);
