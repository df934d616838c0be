#include "extras/outcomes/lib/probes_key.h"

#include "policy/script/lint.h"

enum { MOST_PROBES = 100, PROBE_TIMEOUT = 60 };

const Probes *probes_of(const Policy *policy) {
    static const Probes NONE;
    const Probes *probes = policy->extra_values[EXTRA_OUTCOMES];
    return probes ? probes : &NONE;
}

static bool read_probe(const Reader *reader, const Node *item, Probe *probe) {
    static const Field FIELDS[] = {{"id", read_identifier, offsetof(Probe, id)},
                                   {"gate", read_identifier, offsetof(Probe, gate)},
                                   {"covers", read_identifiers, offsetof(Probe, covers)},
                                   {"statement", read_text, offsetof(Probe, statement)},
                                   {"source", read_text, offsetof(Probe, looks_at)},
                                   {"run", read_command, offsetof(Probe, command)},
                                   {"network", read_flag, offsetof(Probe, network)},
                                   {"secrets", read_variables, offsetof(Probe, secrets)},
                                   {"timeout", read_seconds, offsetof(Probe, timeout)},
                                   {"independent", read_flag, offsetof(Probe, is_independent)},
                                   {0}};
    *probe = (Probe){.timeout = PROBE_TIMEOUT, .is_independent = true, .source = item};
    if (!schema_read(reader, "a probe", item, FIELDS, probe))
        return false;
    if (!schema_require_keys(reader, "probe", item, "id gate covers statement source run"))
        return false;
    if (same(probe->gate, "verify"))
        return REFUSE(
            reader, item,
            "a gate named verify cannot be probed: `warrant outcome verify` checks files");
    if (probe->covers.count == 0)
        return REFUSE(reader, item, "covers names no promise");
    return true;
}

static bool read_probes(const Reader *reader, const char *key, const Node *node, void *slot) {
    Probes *probes = POOL_NEW(reader->pool, Probes);
    if (schema_item_count(node) > MOST_PROBES)
        return REFUSE(reader, node, "%s is past the limit of %d", key, MOST_PROBES);
    for (size_t i = 0; i < schema_item_count(node); i++) {
        Probe probe;
        if (!read_probe(reader, schema_item(node, i), &probe))
            return false;
        EACH (other, *probes)
            if (same(other->id, probe.id))
                return REFUSE(reader, probe.source, "there are two probes with the ID %s",
                              probe.id);
        VEC_PUSH(reader->pool, probes, probe);
    }
    if (probes->count > 0)
        *(const void **)slot = probes;
    return true;
}

static bool check_probes(const Reader *reader, const Baseline *baseline) {
    const Policy *policy = &baseline->policy;
    EACH (probe, *probes_of(policy)) {
        const Gate *gate = NULL;
        if (!policy_require_gate(policy, probe->gate, &gate, reader->error))
            return FAIL_WITHIN(reader->error, "%s:%zu", policy->file, probe->source->line);
        EACH (id, probe->covers)
            if (!intent_find(&baseline->intent, *id))
                return REFUSE(reader, probe->source, "covers: %s",
                              intent_explain_unknown(reader->pool, &baseline->intent, *id));
    }
    return script_check_each(reader, yaml_member(policy->source, "probes"), "run", SCRIPT_DECIDES);
}

static json_t *probe_json(const Probe *probe) {
    json_t *object = json_build("{}");
    json_put(object, "id", json_string(probe->id));
    json_put(object, "gate", json_string(probe->gate));
    json_put(object, "covers", json_strings(&probe->covers));
    json_put(object, "statement", json_string(probe->statement));
    json_put(object, "source", json_string(probe->looks_at));
    json_put(object, "run", json_strings(&probe->command));
    json_put(object, "network", json_boolean(probe->network));
    json_put(object, "secrets", json_strings(&probe->secrets));
    json_put(object, "timeout", json_count(probe->timeout));
    json_put(object, "independent", json_boolean(probe->is_independent));
    return object;
}

static json_t *probes_json(const void *value) {
    const Probes *probes = value;
    json_t *list = json_build("[]");
    EACH (probe, *probes)
        json_push(list, probe_json(probe));
    return list;
}

Digest probes_digest(const Probes *probes, const char *gate) {
    json_t *list = json_build("[]");
    EACH (probe, *probes)
        if (same(probe->gate, gate))
            json_push(list, probe_json(probe));
    return json_digest(list);
}

static const StoredMember PROBE[] = {
    {"id", decode_name, AT(Probe, id)},
    {"gate", decode_name, AT(Probe, gate)},
    {"covers", decode_texts, AT(Probe, covers)},
    {"statement", decode_text, AT(Probe, statement)},
    {"source", decode_text, AT(Probe, looks_at)},
    {"run", decode_texts, AT(Probe, command)},
    {"network", decode_flag, AT(Probe, network)},
    {"secrets", decode_texts, AT(Probe, secrets)},
    {"timeout", decode_count, AT(Probe, timeout), .most = MOST_SECONDS},
    {"independent", decode_flag, AT(Probe, is_independent)},
    {0}};

static bool decode_probes(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    static const StoredMember LIST = {LIST_OF(Probe, PROBE)};
    Probes *probes = POOL_NEW(pool, Probes);
    (void)member;
    *(const void **)slot = probes;
    return decode_list(pool, &LIST, value, probes);
}

static bool are_probes_whole(const Baseline *baseline) {
    EACH (probe, *probes_of(&baseline->policy)) {
        if (!probe->id || !probe->gate || !probe->statement || !probe->looks_at)
            return false;
        EACH (id, probe->covers)
            if (!intent_find(&baseline->intent, *id))
                return false;
    }
    return true;
}

const PolicyKey PROBES_KEY = {.read = read_probes,
                              .decode = decode_probes,
                              .json = probes_json,
                              .check = check_probes,
                              .is_whole = are_probes_whole};
