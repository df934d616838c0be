#include "policy/builder_keys.h"

#include "policy/url_patterns.h"

/* As a mapping, `env` gives variables their values. As a list, it names variables of the host. */
static bool read_env(const Reader *reader, const char *key, const Node *node, void *slot) {
    BuilderPolicy *builder = slot;
    if (node->kind == NODE_MAP)
        return read_environment(reader, key, node, &builder->env);
    return read_variables(reader, key, node, &builder->variables);
}

/* `network` is either a flag or a list of hosts. */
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
    const Node *env = yaml_member(node, "env");
    const bool env_names_variables = env && env->kind != NODE_MAP;
    if (env_names_variables && yaml_member(node, "variables"))
        return REFUSE(reader, node, "name the host's variables under env or under variables");
    ((BuilderPolicy *)slot)->is_given = true;
    return schema_read(reader, key, node, FIELDS, slot);
}

json_t *builder_json(const BuilderPolicy *builder) {
    if (!builder->is_given)
        return NULL;
    json_t *value = json_build("{}");
    json_put(value, "variables", json_strings(&builder->variables));
    json_put(value, "env", json_strings(&builder->env));
    json_put(value, "mounts", json_strings(&builder->mounts));
    json_put(value, "writable", json_strings(&builder->writable));
    json_put(value, "path", json_strings(&builder->path));
    json_put(value, "network", builder->has_network ? json_true() : json_strings(&builder->hosts));
    json_put(value, "limits", schema_limits_json(&builder->limits));
    json_put(value, "contract", json_text_or_null(builder->contract));
    return value;
}
