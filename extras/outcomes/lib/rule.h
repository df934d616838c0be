/* A builder must have the credit for the bond that its change demands, or else a sign-off. */
#pragma once

#include "extras/outcomes/lib/bonds.h"
#include "gatekeeper/rule.h"

/* What a change's classes of risk demand of its builder. */
typedef struct {
    Bond bond;            /* its amount is 0 if none is demanded */
    const Bond *covering; /* an earlier warrant's, that will do; or NULL */
    int64_t available;
} BondDemand;

extern const Rule RULE_BONDS;

const Bonds *bonds_of(const Facts *facts);

BondDemand bond_demand_find(const Policy *policy, const Bonds *bonds, const Decision *decision);
/* The one that the rule has found for a decision. */
const BondDemand *bond_demand_of(const Decision *decision);
bool bond_demand_lacks_credit(const BondDemand *demand);
/* Whether the decision is a warrant that holds a new bond. */
bool decision_holds_bond(const Decision *decision);
