#include "extras/outcomes/lib/bonds.h"

BondState bond_state(const Bond *bond, int64_t now) {
    if (bond->state == BOND_HELD && now >= bond->until)
        return BOND_RECLAIMED;
    return bond->state;
}

/* Expiry is made final as of each entry. The credit may then be held for another warrant, so a
 * later entry from a slower clock must not slash the old bond. */
static void expire(Bonds *bonds, int64_t time) {
    for (size_t i = bonds->first_held; i < bonds->bonds.count; i++) {
        Bond *bond = &bonds->bonds.items[i];
        bond->state = bond_state(bond, time);
        if (i == bonds->first_held && bond->state != BOND_HELD)
            bonds->first_held++;
    }
}

void bonds_hold(Pool *pool, Bonds *bonds, const Bond *bond, int64_t time) {
    expire(bonds, time);
    VEC_PUSH(pool, &bonds->bonds, *bond);
}

static bool have_same_target(const Bond *one, const Bond *other) {
    return same(one->action, other->action) && digest_equal(&one->snapshot, &other->snapshot);
}

/* Gives the state of `like` to the held bonds of its action and snapshot; with `probes`, only to
 * those that were held under these probes. Bonds are matched by snapshot and not by warrant, since
 * asking the gate twice gives a second warrant, which holds no bond of its own. */
static void settle(Bonds *bonds, const Stamp *stamp, const Bond *like, const Digest *probes) {
    expire(bonds, stamp->time);
    for (size_t i = bonds->first_held; i < bonds->bonds.count; i++) {
        Bond *bond = &bonds->bonds.items[i];
        if (bond->state != BOND_HELD || !have_same_target(bond, like))
            continue;
        if (probes && !digest_equal(&bond->probes, probes))
            continue;
        bond->state = like->state;
        bond->settled = stamp->seq;
    }
}

void bonds_follow_outcome(Bonds *bonds, const WorldOutcome *outcome) {
    const Bond like = {.action = outcome->action,
                       .snapshot = outcome->snapshot,
                       .state = outcome->verdict == OUTCOME_REFUTED ? BOND_SLASHED : BOND_HONORED};
    if (outcome->verdict != OUTCOME_UNVERIFIABLE)
        settle(bonds, &outcome->stamp, &like, &outcome->probes);
}

/* The incident that a refuted outcome opens slashes nothing. The outcome's own entry does that,
 * since only it says which probes were run. */
void bonds_follow_incident(Bonds *bonds, const Incident *incident) {
    const Bond like = {.action = incident->against.action,
                       .snapshot = incident->against.snapshot,
                       .state = BOND_SLASHED};
    if (incident->against.warrant > 0 && !incident->is_refutation)
        settle(bonds, &incident->stamp, &like, NULL);
}

Balance bonds_balance(const Bonds *bonds, const char *builder, int64_t now) {
    Balance balance = {0};
    EACH (credit, bonds->credits)
        if (!credit->is_void && same(credit->builder, builder))
            balance.granted += credit->amount;
    EACH (bond, bonds->bonds)
        if (same(bond->builder, builder))
            balance.amounts[bond_state(bond, now)] += bond->amount;
    balance.available = (int64_t)balance.granted -
                        (int64_t)(balance.amounts[BOND_HELD] + balance.amounts[BOND_SLASHED]);
    return balance;
}

const Bond *bonds_covering(const Bonds *bonds, const Bond *wanted, int64_t now) {
    for (size_t i = bonds->first_held; i < bonds->bonds.count; i++) {
        const Bond *bond = &bonds->bonds.items[i];
        if (bond_state(bond, now) != BOND_HELD || bond->amount < wanted->amount)
            continue;
        if (same(bond->builder, wanted->builder) && have_same_target(bond, wanted) &&
            digest_equal(&bond->probes, &wanted->probes))
            return bond;
    }
    return NULL;
}
