#include "gatekeeper/risk_demands.h"

#include "policy/risk_keys.h"

static void add_class(Pool *pool, const RiskClass *class, int64_t now, RiskDemands *demands) {
    VEC_PUSH(pool, &demands->classes, class->name);
    EACH (selector, class->selectors)
        VEC_PUSH(pool, &demands->selectors, *selector);
    demands->demands_signoff |= class->signoff;
    if (class->bond > 0 && class->bond >= demands->bond.amount) {
        demands->bond.amount = class->bond;
        demands->bond.until = now + (int64_t) class->expiry;
    }
}

RiskDemands risk_demands_find(Pool *pool, const Policy *policy, const Facts *facts,
                              const Gate *gate, const Risk *risk, const char *builder,
                              int64_t now) {
    RiskDemands demands = {.bond = {.builder = builder ? builder : UNNAMED_BUILDER,
                                    .action = gate->name,
                                    .snapshot = facts->snapshot}};
    EACH (class, policy->risk)
        if (strings_has(&risk->classes, class->name) ||
            (demands.classes.count == 0 && class == &policy->risk.items[policy->risk.count - 1]))
            add_class(pool, class, now, &demands);
    EACH (signoff, facts->signoffs)
        if (!signoff->is_void && signoff->stamp.seq > risk->spent &&
            same(signoff->action, gate->name))
            demands.signoff = signoff;
    if (demands.bond.amount == 0)
        return demands;
    demands.bond.probes = probes_digest(&policy->probes, gate->name);
    demands.covering = bonds_covering(&facts->bonds, &demands.bond, now);
    demands.available = bonds_balance(&facts->bonds, demands.bond.builder, now).available;
    return demands;
}

bool risk_demands_lack_credit(const RiskDemands *demands) {
    return demands->bond.amount > 0 && !demands->covering &&
           demands->available < (int64_t)demands->bond.amount;
}

bool risk_demands_hold_bond(const RiskDemands *demands) {
    return demands->bond.amount > 0 && !demands->covering && !risk_demands_lack_credit(demands);
}

const RiskDemands *risk_demands_keep(Pool *pool, const RiskDemands *demands) {
    RiskDemands *kept = POOL_NEW(pool, RiskDemands);
    *kept = *demands;
    return kept;
}
