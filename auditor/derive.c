#include "auditor/derive.h"

#include "gatekeeper/decision_entry.h"
#include "gatekeeper/gate.h"

#include <inttypes.h>

const char *derive_reason_codes(Pool *pool, const Decision *decision) {
    Strings codes = {0};
    EACH (reason, decision->reasons)
        if (!strings_has(&codes, reason->kind->code))
            VEC_PUSH(pool, &codes, reason->kind->code);
    return codes.count > 0 ? strings_join(pool, &codes, ", ") : "no reason to deny";
}

/* These members of a decision are only wording, which any release may change. */
static bool is_wording(const char *key) {
    return same(key, "claim") || same(key, "gatekeeper");
}

static const char *find_falsehood(Pool *pool, const Entry *entry, const Decision *decision) {
    SCOPED_POOL(local);
    if (decision_entry_type(decision) != entry->type)
        return pool_printf(pool, "it records \"%s\", but the entries before it give \"%s\" (%s)",
                           entry_type_name(entry->type),
                           entry_type_name(decision_entry_type(decision)),
                           derive_reason_codes(local, decision));
    json_t *derived = json_own(local, decision_json(decision));
    for (void *at = json_object_iter(derived); at; at = json_object_iter_next(derived, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *recorded = json_object_get(entry->data, key);
        if (!is_wording(key) && !json_equal(json_object_iter_value(at), recorded))
            return pool_printf(pool, "its \"%s\" is not what the entries before it give", key);
    }
    if (json_object_get(entry->data, "bond") && !json_object_get(derived, "bond"))
        return "it holds a bond that no class demands";
    return NULL;
}

/* A machine that was not upgraded may go on granting warrants under its older rules, but only where
 * the newest rules already used in the ledger would grant too. Gives the falsehood, or NULL. */
static const char *check_under_adopted_edition(Pool *pool, const Baseline *baseline,
                                               const Facts *facts, Request request) {
    SCOPED_POOL(local);
    const Edition adopted =
        facts->edition > EDITION_NEWEST ? EDITION_NEWEST : (Edition)facts->edition;

    if (request.edition >= adopted)
        return NULL;
    request.edition = adopted;
    const Decision decision = gate_decide(local, baseline, facts, &request);
    if (decision.verdict == VERDICT_GRANTED)
        return NULL;
    return pool_printf(pool,
                       "it goes by older rules than a decision before it, and the newer deny (%s)",
                       derive_reason_codes(local, &decision));
}

bool derive_check_edition(const KeyRegistry *registry, const Entry *entry, Error *error) {
    uint64_t edition = 0;
    if (!json_get_count(entry->data, "edition", &edition) || edition <= EDITION_NEWEST)
        return true;

    /* A compromised key is not believed here. Otherwise a stolen key could stop every audit for
     * good, by naming an edition that does not exist. */
    if (key_registry_is_compromised(registry, &entry->key, UINT64_MAX))
        return true;
    return FAIL(error, "a newer warrant decided it, under edition %" PRIu64 " of the rules",
                edition);
}

Derivation derive_decision(Pool *pool, const Entry *entry, const Baseline *baseline,
                           const Facts *facts) {
    const char *action = NULL;
    Request request;

    if (!request_read(pool, entry, &action, &request))
        return (Derivation){.falsehood = "its data is malformed"};
    if (request.edition > EDITION_NEWEST)
        return (Derivation){.falsehood = "it names an edition of the rules that does not exist"};
    request.gate = policy_gate(&baseline->policy, action);
    if (!request.gate)
        return (Derivation){.falsehood = "the policy that it names has no such gate"};
    const Decision decision = gate_decide(pool, baseline, facts, &request);
    const char *falsehood = find_falsehood(pool, entry, &decision);
    if (!falsehood && entry->type == ENTRY_WARRANT)
        falsehood = check_under_adopted_edition(pool, baseline, facts, request);
    return (Derivation){.decision = decision, .falsehood = falsehood};
}

const RegisteredKey *derive_compromised(const KeyRegistry *registry, const Entry *entry,
                                        const Decision *decision, const Facts *facts) {
    SCOPED_POOL(local);
    Digests keys = gate_relied_on(local, decision, facts);
    const RegisteredKey *first = NULL;

    digests_add(local, &keys, &entry->key);
    EACH (key, keys) {
        const RegisteredKey *member = key_registry_member(registry, key);
        if (!member || member->compromised == 0)
            continue;
        if (!first || member->compromised < first->compromised)
            first = member;
    }
    return first;
}

/* A depth-first search along the gates' `after` lists. `visited` has a flag for each gate. */
static bool gate_rests_on(const Policy *policy, const Gate *gate, const char *action,
                          bool *visited) {
    if (same(gate->name, action))
        return true;
    if (visited[gate - policy->gates.items])
        return false;
    visited[gate - policy->gates.items] = true;
    EACH (name, gate->after)
        if (gate_rests_on(policy, policy_gate(policy, *name), action, visited))
            return true;
    return false;
}

bool derive_rests_on(const Policy *policy, const Gate *gate, const char *action) {
    bool visited[POLICY_MOST_GATES] = {false};
    return gate_rests_on(policy, gate, action, visited);
}
