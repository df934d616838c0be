#include "policy/builder_keys.h"

#include "policy/url_patterns.h"

/* A mapping gives values, as everywhere. A list names variables of the host. */
static bool read_env(const Reader *reader, const char *key, const Node *node, void *slot) {
    BuilderPolicy *builder = slot;
    return node->kind == NODE_MAP ? read_environment(reader, key, node, &builder->env)
                                  : read_variables(reader, key, node, &builder->variables);
}

static bool read_network(const Reader *reader, const char *key, const Node *node, void *slot) {
    BuilderPolicy *builder = slot;
    if (read_flag(reader, key, node, &builder->has_network))
        return true;
    if (!read_texts(reader, key, node, &builder->hosts))
        return false;
    EACH (pattern, builder->hosts)
        if (!hosts_check_pattern(*pattern, reader->error))
            return FAIL_WITHIN(reader->error, "%s:%zu: %s", reader->file, node->line, key);
    return true;
}

bool read_builder(const Reader *reader, const char *key, const Node *node, void *slot) {
    static const Field FIELDS[] = {
        {"env", read_env, 0},
        {"variables", read_variables, offsetof(BuilderPolicy, variables)},
        {"mounts", read_texts, offsetof(BuilderPolicy, mounts)},
        {"writable", read_texts, offsetof(BuilderPolicy, writable)},
        {"path", read_texts, offsetof(BuilderPolicy, path)},
        {"network", read_network, 0},
        {"limits", read_limits, offsetof(BuilderPolicy, limits)},
        {"contract", read_text, offsetof(BuilderPolicy, contract)},
        {0}};
    if (yaml_member(node, "variables") && yaml_member(node, "env") &&
        yaml_member(node, "env")->kind != NODE_MAP)
        return REFUSE(reader, node, "name the host's variables under env or under variables");
    ((BuilderPolicy *)slot)->is_given = true;
    return schema_read(reader, key, node, FIELDS, slot);
}

json_t *builder_json(const BuilderPolicy *builder) {
    if (!builder->is_given)
        return NULL;
    return json_build("{so so so so so so so ss?}", "variables", json_strings(&builder->variables),
                      "env", json_strings(&builder->env), "mounts", json_strings(&builder->mounts),
                      "writable", json_strings(&builder->writable), "path",
                      json_strings(&builder->path), "network",
                      builder->has_network ? json_true() : json_strings(&builder->hosts), "limits",
                      schema_limits_json(&builder->limits), "contract", builder->contract);
}
