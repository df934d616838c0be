#include "extras/outcomes/lib/bonds.h"

BondState bond_state(const Bond *bond, int64_t now) {
    return bond->state == BOND_HELD && now >= bond->until ? BOND_RECLAIMED : bond->state;
}

/* Once an entry has seen a bond expire, no slower clock can slash what may be held again. */
static void expire(Bonds *bonds, int64_t time) {
    for (size_t i = bonds->first_held; i < bonds->bonds.count; i++) {
        Bond *bond = &bonds->bonds.items[i];
        bond->state = bond_state(bond, time);
        bonds->first_held += i == bonds->first_held && bond->state != BOND_HELD;
    }
}

void bonds_hold(Pool *pool, Bonds *bonds, const Bond *bond, int64_t time) {
    expire(bonds, time);
    VEC_PUSH(pool, &bonds->bonds, *bond);
}

/* By snapshot, since asking the gate twice must not put a warrant without a bond in between. */
static void settle(Bonds *bonds, const Stamp *stamp, const Bond *like, const Digest *probes) {
    expire(bonds, stamp->time);
    for (size_t i = bonds->first_held; i < bonds->bonds.count; i++) {
        Bond *bond = &bonds->bonds.items[i];
        if (bond->state == BOND_HELD && same(bond->action, like->action) &&
            digest_equal(&bond->snapshot, &like->snapshot) &&
            (!probes || digest_equal(&bond->probes, probes))) {
            bond->state = like->state;
            bond->settled = stamp->seq;
        }
    }
}

void bonds_follow_outcome(Bonds *bonds, const WorldOutcome *outcome) {
    const Bond like = {.action = outcome->action,
                       .snapshot = outcome->snapshot,
                       .state = outcome->verdict == OUTCOME_REFUTED ? BOND_SLASHED : BOND_HONORED};
    if (outcome->verdict != OUTCOME_UNVERIFIABLE)
        settle(bonds, &outcome->stamp, &like, &outcome->probes);
}

/* That of a refuted outcome leaves it to the outcome, which knows by which probes. */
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
        if (bond_state(bond, now) == BOND_HELD && bond->amount >= wanted->amount &&
            same(bond->builder, wanted->builder) && same(bond->action, wanted->action) &&
            digest_equal(&bond->snapshot, &wanted->snapshot) &&
            digest_equal(&bond->probes, &wanted->probes))
            return bond;
    }
    return NULL;
}
