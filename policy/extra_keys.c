#include "policy/extra_keys.h"

typedef struct {
    const char *name;
    ExtraId extra;
} TopKey;

static const TopKey TOP_KEYS[] = {{"mutation", EXTRA_MUTATION}, {"probes", EXTRA_OUTCOMES}, {0}};

static bool require_for_key(ExtraId extra, const char *key, Error *error) {
    SCOPED_POOL(local);
    return extra_require(extra, pool_printf(local, "the policy's key \"%s\"", key), error);
}

bool read_extra_key(const Reader *reader, const char *key, const Node *node, void *slot) {
    Policy *policy = slot;
    for (const TopKey *top = TOP_KEYS; top->name; top++) {
        if (!same(top->name, key))
            continue;
        if (!require_for_key(top->extra, key, reader->error))
            return false;
        const PolicyKey *row = extra_get(top->extra)->policy_key;
        return row->read(reader, key, node, &policy->extra_values[top->extra]);
    }
    die("a key of the policy belongs to no extra");
}

bool extra_keys_check(const Reader *reader, const Baseline *baseline) {
    for (const TopKey *top = TOP_KEYS; top->name; top++) {
        const PolicyKey *row = extra_get(top->extra)->policy_key;
        if (!baseline->policy.extra_values[top->extra] || !row->check)
            continue;
        if (!row->check(reader, baseline))
            return false;
    }
    return true;
}

void extra_keys_put(json_t *json, const Policy *policy) {
    for (const TopKey *top = TOP_KEYS; top->name; top++) {
        const void *value = policy->extra_values[top->extra];
        if (value)
            json_put(json, top->name, extra_get(top->extra)->policy_key->json(value));
    }
}

bool extra_keys_require(const Policy *policy, Error *error) {
    if (policy->builder.contract && !require_for_key(EXTRA_CONTRACTS, "contract", error))
        return false;
    EACH (gate, policy->gates)
        if (gate->min_mutation_score.is_given &&
            !require_for_key(EXTRA_MUTATION, "min_mutation_score", error))
            return false;
    EACH (class, policy->risk)
        if (class->bond > 0 && !require_for_key(EXTRA_OUTCOMES, "bond", error))
            return false;
    return true;
}

bool extra_keys_require_stored(const json_t *stored, Error *error) {
    for (const TopKey *top = TOP_KEYS; top->name; top++)
        if (json_object_get(stored, top->name) && !require_for_key(top->extra, top->name, error))
            return false;
    return true;
}

bool extra_keys_decode(Pool *pool, json_t *stored, Baseline *baseline) {
    for (const TopKey *top = TOP_KEYS; top->name; top++) {
        const PolicyKey *row = extra_get(top->extra)->policy_key;
        json_t *value = json_object_get(stored, top->name);
        if (!value)
            continue;
        if (!row->decode(pool, NULL, value, &baseline->policy.extra_values[top->extra]))
            return false;
        if (row->is_whole && !row->is_whole(baseline))
            return false;
    }
    return true;
}
