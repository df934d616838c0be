#include "extras/mutation/lib/policy_key.h"

const MutationPolicy *mutation_policy_of(const Policy *policy) {
    static const MutationPolicy DEFAULTS;
    const MutationPolicy *mutation = policy->extra_values[EXTRA_MUTATION];
    return mutation ? mutation : &DEFAULTS;
}

static bool read_mutation(const Reader *reader, const char *key, const Node *node, void *slot) {
    static const Field FIELDS[] = {{"paths", read_texts, offsetof(MutationPolicy, paths)},
                                   {"max", read_count, offsetof(MutationPolicy, max)},
                                   {0}};
    MutationPolicy *mutation = POOL_NEW(reader->pool, MutationPolicy);
    if (!schema_read(reader, key, node, FIELDS, mutation))
        return false;
    if (mutation->paths.count > 0 || mutation->max > 0)
        *(const void **)slot = mutation;
    return true;
}

static bool decode_mutation(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    static const StoredMember MEMBERS[] = {{"paths", decode_texts, AT(MutationPolicy, paths)},
                                           {"max", decode_count, AT(MutationPolicy, max)},
                                           {0}};
    MutationPolicy *mutation = POOL_NEW(pool, MutationPolicy);
    (void)member;
    *(const void **)slot = mutation;
    return decode_members(pool, value, MEMBERS, mutation);
}

static json_t *mutation_policy_json(const void *value) {
    const MutationPolicy *mutation = value;
    json_t *json = json_build("{so}", "paths", json_strings(&mutation->paths));
    if (mutation->max > 0)
        json_put(json, "max", json_count(mutation->max));
    return json;
}

const PolicyKey MUTATION_KEY = {
    .read = read_mutation, .decode = decode_mutation, .json = mutation_policy_json};
