#include "gatekeeper/rule.h"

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

static bool follow_credit(Pool *pool, Bonds *bonds, const Entry *entry) {
    Credit credit;
    if (!credit_read(entry, &credit))
        return false;
    credit.builder = pool_printf(pool, "%s", credit.builder);
    credit.stamp.by = pool_printf(pool, "%s", credit.stamp.by);
    VEC_PUSH(pool, &bonds->credits, credit);
    return true;
}

/* A warrant with a malformed bond is false, which an audit tells. It holds nothing. */
static void follow_warrant(Pool *pool, Bonds *bonds, const Entry *entry) {
    Bond bond;
    if (!bond_read(entry, &bond))
        return;
    bond.builder = pool_printf(pool, "%s", bond.builder);
    bond.action = pool_printf(pool, "%s", bond.action);
    bonds_hold(pool, bonds, &bond, entry->time);
}

static bool has_bond(Event *event) {
    const JsonSpan bond = json_scan_find(event_data(event), "bond");
    return bond.start != bond.end && *bond.start == '{';
}

/* Nothing of these entries is kept but the names. */
static bool follow(Pool *pool, Facts *facts, Event *event) {
    WorldOutcome outcome;
    Incident incident;
    if (event->type == ENTRY_WARRANT && !has_bond(event))
        return true;
    const Entry *entry = event_entry(event);
    if (!entry)
        return false;
    switch (event->type) {
    case ENTRY_CREDIT:
        return follow_credit(pool, &facts->bonds, entry);
    case ENTRY_OUTCOME:
        if (!outcome_read(event->scratch, entry, &outcome))
            return false;
        bonds_follow_outcome(&facts->bonds, &outcome);
        return true;
    case ENTRY_INCIDENT:
        if (!incident_read(event->scratch, entry, &incident))
            return false;
        bonds_follow_incident(&facts->bonds, &incident);
        return true;
    default:
        follow_warrant(pool, &facts->bonds, entry);
        return true;
    }
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (credit, facts->bonds.credits)
        credit->is_void |= digest_equal(&credit->stamp.key, key);
}

/* Where a sign-off is demanded anyway, that is the reason given. */
static void judge(GateContext *context, const Gate *gate) {
    const RiskDemands *demands = &context->decision->demands;
    if (context->request->is_review || demands->demands_signoff ||
        !risk_demands_lack_credit(demands))
        return;
    context->decision->signoff = demands->signoff;
    if (!demands->signoff)
        gate_deny(context, (Reason){.code = REASON_OUT_OF_CREDIT,
                                    .gate = gate,
                                    .demands = risk_demands_keep(context->pool, demands)});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    const Bond *bond = &decision->demands.bond;
    if (bond->amount == 0)
        return;
    EACH (credit, facts->bonds.credits)
        if (!credit->is_void && same(credit->builder, bond->builder))
            digests_add(pool, keys, &credit->stamp.key);
}

const Rule RULE_BONDS = {.since = EDITION_1,
                         .reads = TYPE(CREDIT) | TYPE(WARRANT) | TYPE(OUTCOME) | TYPE(INCIDENT),
                         .topic = TOPIC_BONDS,
                         .follow = follow,
                         .void_key = void_key,
                         .judge = judge,
                         .relied_on = relied_on};
