#include "policy/risk_keys.h"

#include "base/gitignore.h"
#include "base/text.h"

#include <string.h>

enum { MOST_CLASSES = 32, MOST_PROBES = 100, PROBE_TIMEOUT = 60, BOND_SECONDS = 7 * 24 * 3600 };

static bool read_amount(const Reader *reader, const char *key, const Node *node, void *slot) {
    const char *rest = "";
    return (node->kind == NODE_TEXT && text_number(node->text, MOST_AMOUNT, slot, &rest) &&
            *rest == '\0') ||
           REFUSE(reader, node, "%s must be a whole number from 0 to %d", key, MOST_AMOUNT);
}

static bool require_keys(const Reader *reader, const char *what, const Node *item,
                         const char *keys) {
    SCOPED_POOL(local);
    const Strings required = strings_split(local, keys, ' ');
    EACH (key, required)
        if (!yaml_member(item, *key))
            return REFUSE(reader, item, "this %s lacks the key \"%s\"", what, *key);
    return true;
}

/* One that matched nothing would switch off its class's demands. */
static bool check_patterns(const Reader *reader, const RiskClass *class, bool is_highest) {
    if (class->paths.count == 0 && !is_highest)
        return REFUSE(reader, class->source, "the class %s has no paths", class->name);
    EACH (pattern, class->paths) {
        const char *comma = strchr(*pattern, ',');
        if (comma && (comma == *pattern || comma[-1] != '\\'))
            return REFUSE(reader, class->source,
                          "\"%s\" is taken as one pattern, with no {a,b}: list each by itself, or "
                          "write a name's comma as \\,",
                          *pattern);
        if (starts_with(*pattern, "../") || starts_with(*pattern, "~/") ||
            strstr(*pattern, "/../") || **pattern == '#')
            return REFUSE(
                reader, class->source,
                "\"%s\" can match nothing: patterns start at the workspace, as in .gitignore",
                *pattern);
    }
    return true;
}

bool read_risk(const Reader *reader, const char *key, const Node *node, void *slot) {
    static const Field FIELDS[] = {{"name", read_identifier, offsetof(RiskClass, name)},
                                   {"paths", read_texts, offsetof(RiskClass, paths)},
                                   {"checks", read_selectors, offsetof(RiskClass, selectors)},
                                   {"signoff", read_flag, offsetof(RiskClass, signoff)},
                                   {"bond", read_amount, offsetof(RiskClass, bond)},
                                   {"expiry", read_seconds, offsetof(RiskClass, expiry)},
                                   {0}};
    RiskClasses *classes = slot;
    if (schema_item_count(node) > MOST_CLASSES)
        return REFUSE(reader, node, "%s is past the limit of %d classes", key, MOST_CLASSES);
    for (size_t i = 0; i < schema_item_count(node); i++) {
        const Node *item = schema_item(node, i);
        RiskClass class = {.expiry = BOND_SECONDS, .source = item};
        if (!schema_read(reader, "a class of risk", item, FIELDS, &class) ||
            !require_keys(reader, "class of risk", item,
                          i + 1 == schema_item_count(node) ? "name" : "name paths") ||
            !check_patterns(reader, &class, i + 1 == schema_item_count(node)))
            return false;
        EACH (other, *classes)
            if (same(other->name, class.name))
                return REFUSE(reader, item, "there are two classes named %s", class.name);
        VEC_PUSH(reader->pool, classes, class);
    }
    return true;
}

bool read_probes(const Reader *reader, const char *key, const Node *node, void *slot) {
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
    Probes *probes = slot;
    if (schema_item_count(node) > MOST_PROBES)
        return REFUSE(reader, node, "%s is past the limit of %d", key, MOST_PROBES);
    for (size_t i = 0; i < schema_item_count(node); i++) {
        const Node *item = schema_item(node, i);
        Probe probe = {.timeout = PROBE_TIMEOUT, .is_independent = true, .source = item};
        if (!schema_read(reader, "a probe", item, FIELDS, &probe) ||
            !require_keys(reader, "probe", item, "id gate covers statement source run"))
            return false;
        if (same(probe.gate, "verify"))
            return REFUSE(
                reader, item,
                "a gate named verify cannot be probed: `warrant outcome verify` checks files");
        if (probe.covers.count == 0)
            return REFUSE(reader, item, "covers names no promise");
        EACH (other, *probes)
            if (same(other->id, probe.id))
                return REFUSE(reader, item, "there are two probes with the ID %s", probe.id);
        VEC_PUSH(reader->pool, probes, probe);
    }
    return true;
}

json_t *risk_json(const RiskClasses *classes) {
    json_t *list = classes->count > 0 ? json_build("[]") : NULL;
    EACH (class, *classes)
        json_push(list,
                  json_build("{ss so so* sb so so}", "name", class->name, "paths",
                             json_strings(&class->paths), "checks",
                             class->selectors.count > 0 ? json_strings(&class->selectors) : NULL,
                             "signoff", class->signoff, "bond", json_count(class->bond), "expiry",
                             json_count(class->expiry)));
    return list;
}

static json_t *probe_json(const Probe *probe) {
    return json_build("{ss ss so ss ss so sb so so sb}", "id", probe->id, "gate", probe->gate,
                      "covers", json_strings(&probe->covers), "statement", probe->statement,
                      "source", probe->looks_at, "run", json_strings(&probe->command), "network",
                      probe->network, "secrets", json_strings(&probe->secrets), "timeout",
                      json_count(probe->timeout), "independent", probe->is_independent);
}

json_t *probes_json(const Probes *probes) {
    json_t *list = probes->count > 0 ? json_build("[]") : NULL;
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

/* A folder named "x.md" must not keep the files in it out of the highest class. */
static Ignore compile_strictly(Pool *pool, const Strings *patterns) {
    const Ignore ignore = ignore_compile_typed(pool, patterns);
    EACH (rule, ignore)
        rule->files_only = !rule->folders_only && !rule->takes_back &&
                           starts_with(rule->segments.items[rule->segments.count - 1], "*.");
    return ignore;
}

Strings risk_classify(Pool *pool, const RiskClasses *classes, const Strings *paths) {
    SCOPED_POOL(local);
    bool *is_classed = pool_alloc(local, paths->count, sizeof(bool));
    Strings names = {0};
    EACH (class, *classes) {
        const Ignore patterns = ignore_compile_typed(local, &class->paths);
        const Ignore strict = compile_strictly(local, &class->paths);
        const bool is_highest = class == &classes->items[classes->count - 1];
        bool is_touched = paths->count == 0 && class == classes->items;
        for (size_t i = 0; i < paths->count; i++) {
            const bool is_in =
                ignore_selects(&patterns, paths->items[i]) || (is_highest && !is_classed[i]);
            is_classed[i] |= is_in && ignore_selects(&strict, paths->items[i]);
            is_touched |= is_in;
        }
        if (is_touched)
            VEC_PUSH(pool, &names, class->name);
    }
    return names;
}
