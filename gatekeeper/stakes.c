#include "gatekeeper/stakes.h"

#include "policy/stakes.h"

static void add_class(Pool *pool, const RiskClass *class, int64_t now, Stakes *stakes) {
    VEC_PUSH(pool, &stakes->classes, class->name);
    EACH (selector, class->selectors)
        VEC_PUSH(pool, &stakes->selectors, *selector);
    stakes->demands_signoff |= class->signoff;
    if (class->bond > 0 && class->bond >= stakes->bond.amount) {
        stakes->bond.amount = class->bond;
        stakes->bond.until = now + (int64_t) class->expiry;
    }
}

Stakes stakes_find(Pool *pool, const Policy *policy, const Facts *facts, const Gate *gate,
                   const Risk *risk, const char *builder, int64_t now) {
    Stakes stakes = {.bond = {.builder = builder ? builder : UNNAMED_BUILDER,
                              .action = gate->name,
                              .snapshot = facts->snapshot}};
    EACH (class, policy->risk)
        if (strings_has(&risk->classes, class->name) ||
            (stakes.classes.count == 0 && class == &policy->risk.items[policy->risk.count - 1]))
            add_class(pool, class, now, &stakes);
    EACH (signoff, facts->signoffs)
        if (!signoff->is_void && signoff->stamp.seq > risk->spent &&
            same(signoff->action, gate->name))
            stakes.signoff = signoff;
    if (stakes.bond.amount == 0)
        return stakes;
    stakes.bond.probes = probes_digest(&policy->probes, gate->name);
    stakes.covering = bonds_covering(&facts->bonds, &stakes.bond, now);
    stakes.available = bonds_balance(&facts->bonds, stakes.bond.builder, now).available;
    return stakes;
}

bool stakes_lack_credit(const Stakes *stakes) {
    return stakes->bond.amount > 0 && !stakes->covering &&
           stakes->available < (int64_t)stakes->bond.amount;
}

bool stakes_hold_bond(const Stakes *stakes) {
    return stakes->bond.amount > 0 && !stakes->covering && !stakes_lack_credit(stakes);
}

const Stakes *stakes_keep(Pool *pool, const Stakes *stakes) {
    Stakes *kept = POOL_NEW(pool, Stakes);
    *kept = *stakes;
    return kept;
}
