#include "auditor/derive.h"

#include "gatekeeper/gate.h"

const char *derive_reason_codes(Pool *pool, const Decision *decision) {
    Strings codes = {0};
    EACH (reason, decision->reasons)
        if (!strings_has(&codes, REMARK_NAMES[reason->code]))
            VEC_PUSH(pool, &codes, REMARK_NAMES[reason->code]);
    return codes.count > 0 ? strings_join(pool, &codes, ", ") : "no reason to deny";
}

static const char *compare(Pool *pool, const Entry *entry, const Decision *decision) {
    SCOPED_POOL(local);
    if (decision_entry_type(decision) != entry->type)
        return pool_printf(pool, "it records \"%s\", but the entries before it give \"%s\" (%s)",
                           entry_type_name(entry->type),
                           entry_type_name(decision_entry_type(decision)),
                           derive_reason_codes(local, decision));
    json_t *derived = json_own(local, decision_json(decision));
    for (void *at = json_object_iter(derived); at; at = json_object_iter_next(derived, at)) {
        const char *key = json_object_iter_key(at);
        /* That one names the release that decided. */
        if (!same(key, "gatekeeper") &&
            !json_equal(json_object_iter_value(at), json_object_get(entry->data, key)))
            return pool_printf(pool, "its \"%s\" is not what the entries before it give", key);
    }
    return json_object_get(entry->data, "bond") && !json_object_get(derived, "bond")
               ? "it holds a bond that no class demands"
               : NULL;
}

Derivation derive_decision(Pool *pool, const Entry *entry, const Baseline *baseline,
                           const Facts *facts) {
    const char *action = NULL;
    Request request;
    if (!request_read(pool, entry, &action, &request))
        return (Derivation){.falsehood = "its data is malformed"};
    request.gate = policy_gate(&baseline->policy, action);
    if (!request.gate)
        return (Derivation){.falsehood = "the policy that it names has no such gate"};
    const Decision decision = gate_decide(pool, baseline, facts, &request);
    return (Derivation){decision, compare(pool, entry, &decision)};
}

static void consider(const Roster *roster, const Digest *key, const Member **found) {
    const Member *member = roster_member(roster, key);
    if (member && member->compromised > 0 &&
        (!*found || member->compromised < (*found)->compromised))
        *found = member;
}

const Member *derive_compromised(const Roster *roster, const Entry *entry, const Decision *decision,
                                 const Facts *facts) {
    const Member *found = NULL;
    consider(roster, &entry->key, &found);
    EACH (signer, facts->approvals.signers)
        consider(roster, &signer->stamp.key, &found);
    EACH (key, facts->approvals.lowerers)
        consider(roster, key, &found);
    EACH (ground, decision->grounds) {
        const Standing standing = standing_of(facts, ground->check);
        consider(roster, &ground->pass->key, &found);
        consider(roster, &ground->pass->runner, &found);
        if (standing.pass)
            consider(roster, &standing.pass->key, &found);
        if (standing.reopening)
            consider(roster, &standing.reopening->stamp.key, &found);
    }
    if (decision->signoff)
        consider(roster, &decision->signoff->stamp.key, &found);
    EACH (credit, facts->bonds.credits)
        if (decision->stakes.bond.amount > 0 && !credit->is_void &&
            same(credit->builder, decision->stakes.bond.builder))
            consider(roster, &credit->stamp.key, &found);
    if (decision->controls)
        consider(roster, &decision->controls->stamp.key, &found);
    if (decision->mutation)
        consider(roster, &decision->mutation->stamp.key, &found);
    for (size_t i = 0; decision->mutation && i < decision->mutation->runners.count; i++)
        consider(roster, &decision->mutation->runners.items[i], &found);
    EACH (incident, facts->incidents)
        consider(roster, &incident->closing.stamp.key, &found);
    const ChangeRecord *record = conduct_of(&facts->conduct, decision->request.change);
    consider(roster, &record->reset.key, &found);
    consider(roster, &record->accepted.key, &found);
    EACH (violation, facts->conduct.violations)
        consider(roster, &violation->reset.key, &found);
    EACH (revocation, facts->revocations)
        consider(roster, &revocation->reinstated.key, &found);
    return found;
}

static bool reaches(const Policy *policy, const Gate *gate, const char *action, bool *visited) {
    if (same(gate->name, action))
        return true;
    if (visited[gate - policy->gates.items])
        return false;
    visited[gate - policy->gates.items] = true;
    EACH (name, gate->after)
        if (reaches(policy, policy_gate(policy, *name), action, visited))
            return true;
    return false;
}

bool derive_rests_on(const Policy *policy, const Gate *gate, const char *action) {
    bool visited[POLICY_MOST_GATES] = {false};
    return reaches(policy, gate, action, visited);
}
