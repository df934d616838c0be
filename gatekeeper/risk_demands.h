/* What a change's classes of risk add to a gate's demands. */
#pragma once

#include "gatekeeper/facts.h"
#include "policy/baseline.h"

/* The risk of a change, as found from its files. A decision records it, and an audit takes it as
 * recorded, since the ledger holds nothing to derive it from. */
typedef struct {
    Strings classes; /* lowest first; if the policy knows none of them, its highest class applies */
    uint64_t changed; /* how many paths */
    Digest base;      /* the snapshot that it differs from; its text is empty if there is none */
    uint64_t spent;   /* sign-offs before this entry do not count; or 0 */
    /* The name of a base that was given but that base_trust.h rejects, or NULL. Not recorded. */
    const char *untrusted_base;
} Risk;

typedef struct {
    Strings classes; /* empty if the policy has none */
    Strings selectors;
    bool demands_signoff;
    bool falls_back_on_signoff; /* an extra's demand is unmet, and a sign-off may take its place */
    const Signoff *signoff;     /* the latest that counts for this gate, or NULL */
} RiskDemands;

/* Adds up the demands of all of the change's classes, so that touching a path of a higher class is
 * no way around the checks of a lower one. */
RiskDemands risk_demands_find(Pool *pool, const Policy *policy, const Facts *facts,
                              const Gate *gate, const Risk *risk);
