#include "extras/outcomes/lib/rule.h"

#include "extras/outcomes/lib/probes_key.h"

#include <inttypes.h>

const Bonds *bonds_of(const Facts *facts) {
    static const Bonds NONE;
    const Bonds *bonds = rule_facts(facts, &RULE_BONDS);
    return bonds ? bonds : &NONE;
}

BondDemand bond_demand_find(const Policy *policy, const Bonds *bonds, const Decision *decision) {
    const Request *request = &decision->request;
    BondDemand demand = {.bond = {.builder = request->builder ? request->builder : UNNAMED_BUILDER,
                                  .action = request->gate->name,
                                  .snapshot = decision->snapshot}};
    Bond *bond = &demand.bond;
    /* The largest bond holds. Of two that are equal, the higher class gives the expiry. */
    EACH (class, policy->risk) {
        const bool has_bond =
            class->bond > 0 && strings_has(&decision->demands.classes, class->name);
        if (has_bond && class->bond >= bond->amount) {
            bond->amount = class->bond;
            bond->until = request->now + (int64_t) class->expiry;
        }
    }
    if (bond->amount == 0)
        return demand;

    bond->probes = probes_digest(probes_of(policy), bond->action);
    demand.covering = bonds_covering(bonds, bond, request->now);
    demand.available = bonds_balance(bonds, bond->builder, request->now).available;
    return demand;
}

const BondDemand *bond_demand_of(const Decision *decision) {
    static const BondDemand NONE;
    const BondDemand *demand = rule_noted(decision, &RULE_BONDS);
    return demand ? demand : &NONE;
}

static bool needs_new_bond(const BondDemand *demand) {
    return demand->bond.amount > 0 && !demand->covering;
}

bool bond_demand_lacks_credit(const BondDemand *demand) {
    return needs_new_bond(demand) && demand->available < (int64_t)demand->bond.amount;
}

static bool would_hold_bond(const BondDemand *demand) {
    return needs_new_bond(demand) && !bond_demand_lacks_credit(demand);
}

bool decision_holds_bond(const Decision *decision) {
    return decision->verdict == VERDICT_GRANTED && would_hold_bond(bond_demand_of(decision));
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

/* The entries themselves are not kept, so the names that a credit or a bond needs are copied. */
static bool follow(Pool *pool, Facts *facts, Event *event) {
    WorldOutcome outcome;
    Incident incident;
    if (event->type == ENTRY_WARRANT && !has_bond(event))
        return true;
    const Entry *entry = event_entry(event);
    if (!entry)
        return false;
    Bonds *bonds = rule_facts_to_change(pool, facts, &RULE_BONDS, sizeof(Bonds));
    switch (event->type) {
    case ENTRY_CREDIT:
        return follow_credit(pool, bonds, entry);
    case ENTRY_OUTCOME:
        if (!outcome_read(event->scratch, entry, &outcome))
            return false;
        bonds_follow_outcome(bonds, &outcome);
        return true;
    case ENTRY_INCIDENT:
        if (!incident_read(event->scratch, entry, &incident))
            return false;
        bonds_follow_incident(bonds, &incident);
        return true;
    default:
        follow_warrant(pool, bonds, entry);
        return true;
    }
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (credit, bonds_of(facts)->credits)
        credit->is_void |= digest_equal(&credit->stamp.key, key);
}

static bool learns_from(const Facts *facts, const json_t *decision) {
    (void)facts;
    return json_is_object(json_object_get(decision, "bond"));
}

static bool list_files(Pool *pool, const Entry *entry, Digests *files) {
    WorldOutcome outcome;
    if (entry->type != ENTRY_OUTCOME)
        return true;
    if (!outcome_read(pool, entry, &outcome))
        return false;
    EACH (result, outcome.results)
        VEC_PUSH(pool, files, result->output);
    if (outcome.claim.text[0] != '\0')
        VEC_PUSH(pool, files, outcome.claim);
    return true;
}

static const char *describe_out_of_credit(Pool *pool, const Reason *reason) {
    const BondDemand *demand = reason->detail;
    return pool_printf(
        pool,
        "this change takes a bond of %" PRIu64 ", and %s has %" PRId64
        " of credit; a principal can run `warrant signoff %s` or `warrant bond grant`",
        demand->bond.amount, demand->bond.builder, demand->available, reason->gate->name);
}

static const ReasonKind REASON_OUT_OF_CREDIT = {
    .code = "out_of_credit", .disclosure = DISCLOSE_ALL, .describe = describe_out_of_credit};

static void judge(GateContext *context, const Gate *gate) {
    Decision *decision = context->decision;
    RiskDemands *risk = &decision->demands;
    BondDemand *demand = POOL_NEW(context->pool, BondDemand);
    *demand = bond_demand_find(&context->baseline->policy, bonds_of(context->facts), decision);
    rule_note(decision, &RULE_BONDS, demand);
    /* A bond under a wrong date would free the credit that others still hold. */
    decision->needs_true_date |= would_hold_bond(demand);
    if (!bond_demand_lacks_credit(demand))
        return;

    risk->falls_back_on_signoff = true;
    /* Where a sign-off is demanded anyway, that is the reason given. */
    if (context->request->is_review || risk->demands_signoff)
        return;
    decision->signoff = risk->signoff;
    if (!risk->signoff)
        gate_deny(context, (Reason){.kind = &REASON_OUT_OF_CREDIT, .gate = gate, .detail = demand});
}

static void record(json_t *data, const Decision *decision) {
    if (decision_holds_bond(decision))
        json_put(data, "bond", bond_terms_json(&bond_demand_of(decision)->bond));
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    const Bond *bond = &bond_demand_of(decision)->bond;
    if (bond->amount == 0)
        return;
    EACH (credit, bonds_of(facts)->credits)
        if (!credit->is_void && same(credit->builder, bond->builder))
            digests_add(pool, keys, &credit->stamp.key);
}

const Rule RULE_BONDS = {.since = EDITION_1,
                         .reads = TYPE(CREDIT) | TYPE(WARRANT) | TYPE(OUTCOME) | TYPE(INCIDENT),
                         .topic = TOPIC_COSTLY,
                         .follow = follow,
                         .learns_from = learns_from,
                         .list_files = list_files,
                         .void_key = void_key,
                         .judge = judge,
                         .record = record,
                         .relied_on = relied_on};
