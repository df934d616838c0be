#include "policy/yaml_schema.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/unicode_spaces.h"

#include <ctype.h>
#include <string.h>

void schema_refuse(const Reader *reader, const Node *node, const char *format, ...) {
    Buf why = buf_new(reader->pool);
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&why, format, arguments);
    va_end(arguments);
    const uint32_t space = node->text ? space_find_unusual(node->text) : 0;
    if (space != 0)
        buf_printf(&why, "; it holds %s", space_name(reader->pool, space));
    error_set(reader->error, "%s:%zu: %s", reader->file, node->line, why.data);
}

static bool refuse_key(const Reader *reader, const char *within, const Node *key,
                       const Field *fields) {
    Strings valid = {0};
    for (const Field *field = fields; field->key; field++)
        VEC_PUSH(reader->pool, &valid, field->key);
    schema_refuse(reader, key, "unknown key \"%s\" in %s; the nearest is \"%s\"", key->text, within,
                  text_nearest(key->text, &valid));
    return FAIL_ADVISING(reader->error, "The keys there are: %s.",
                         strings_join(reader->pool, &valid, ", "));
}

bool schema_read(const Reader *reader, const char *key, const Node *map, const Field *fields,
                 void *target) {
    if (map->kind != NODE_MAP && map->kind != NODE_NULL)
        return REFUSE(reader, map, "%s must be a mapping, such as \"%s: ...\"", key, fields->key);
    EACH (item, map->children) {
        const Field *field = fields;
        while (field->key && !same(field->key, item->key->text))
            field++;
        if (!field->key)
            return refuse_key(reader, key, item->key, fields);
        if (!field->read(reader, field->key, item->value, (char *)target + field->offset))
            return false;
    }
    return true;
}

bool schema_require_keys(const Reader *reader, const char *what, const Node *item,
                         const char *keys) {
    SCOPED_POOL(local);
    const Strings required = strings_split(local, keys, ' ');
    EACH (key, required)
        if (!yaml_member(item, *key))
            return REFUSE(reader, item, "this %s lacks the key \"%s\"", what, *key);
    return true;
}

size_t schema_item_count(const Node *list) {
    if (list->kind == NODE_LIST)
        return list->children.count;
    return list->kind == NODE_NULL ? 0 : 1;
}

const Node *schema_item(const Node *list, size_t place) {
    return list->kind == NODE_LIST ? list->children.items[place].value : list;
}

bool read_text(const Reader *reader, const char *key, const Node *node, void *slot) {
    if (node->kind == NODE_MAP)
        return REFUSE(reader, node, "%s must be text; put quotes around a value that holds \": \"",
                      key);
    if (node->kind == NODE_LIST)
        return REFUSE(reader, node, "%s must be one value, not a list", key);
    if (node->kind == NODE_NULL && node->text[0] != '\0')
        return REFUSE(reader, node, "%s has no value; for the text itself, write \"%s\" in quotes",
                      key, node->text);
    if (node->text[0] == '\0')
        return REFUSE(reader, node, "%s has no value", key);
    *(const char **)slot = node->text;
    return true;
}

static bool check_identifier(const Reader *reader, const char *key, const Node *node,
                             const char *text) {
    if (!is_identifier(text))
        return REFUSE(reader, node, "%s: \"%s\" is not a name (" IDENTIFIER_RULE ")", key, text);
    return true;
}

bool read_identifier(const Reader *reader, const char *key, const Node *node, void *slot) {
    if (!read_text(reader, key, node, slot))
        return false;
    return check_identifier(reader, key, node, node->text);
}

bool read_flag(const Reader *reader, const char *key, const Node *node, void *slot) {
    /* Words for false and for true alternate. */
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; node->kind == NODE_TEXT && i < LENGTH(WORDS); i++)
        if (strcasecmp(node->text, WORDS[i]) == 0) {
            *(bool *)slot = i % 2 == 1;
            return true;
        }
    return REFUSE(reader, node, "%s must be true or false", key);
}

bool read_texts(const Reader *reader, const char *key, const Node *node, void *slot) {
    Strings list = {0};
    for (size_t i = 0; i < schema_item_count(node); i++) {
        const char *text = NULL;
        if (!read_text(reader, key, schema_item(node, i), &text))
            return false;
        VEC_PUSH(reader->pool, &list, text);
    }
    *(Strings *)slot = list;
    return true;
}

bool read_identifiers(const Reader *reader, const char *key, const Node *node, void *slot) {
    Strings written = {0};
    Strings names = {0};
    Strings distinct = {0};
    if (!read_texts(reader, key, node, &written))
        return false;
    EACH (text, written) {
        const Strings parts = strings_split(reader->pool, *text, ',');
        EACH (part, parts)
            VEC_PUSH(reader->pool, &names, *part + strspn(*part, " "));
    }
    strings_sort(&names);
    EACH (name, names) {
        if (!check_identifier(reader, key, node, *name))
            return false;
        if (name == names.items || !same(name[-1], *name))
            VEC_PUSH(reader->pool, &distinct, *name);
    }
    *(Strings *)slot = distinct;
    return true;
}

bool read_seconds(const Reader *reader, const char *key, const Node *node, void *slot) {
    if (node->kind != NODE_TEXT || !clock_parse_span(node->text, slot))
        return REFUSE(reader, node,
                      "%s must be whole seconds, from 1 to a year: 120, 90s, 5m, 12h or 7d", key);
    return true;
}

bool read_strength(const Reader *reader, const char *key, const Node *node, void *slot) {
    const int found = term_find(STRENGTH_NAMES, node->text);
    if (found < 0)
        return REFUSE(reader, node, "%s must be judged, tested or proved", key);
    *(Strength *)slot = (Strength)found;
    return true;
}

bool read_isolation(const Reader *reader, const char *key, const Node *node, void *slot) {
    const int found = term_find(ISOLATION_NAMES, node->text);
    if (found < 0)
        return REFUSE(reader, node, "%s must be %sshared or split", key,
                      same(key, "isolation") ? "" : "none, ");
    *(Isolation *)slot = (Isolation)found;
    return true;
}

static bool read_size(const Reader *reader, const char *key, const Node *node, void *slot) {
    static const struct {
        const char *name;
        uint64_t size;
    } UNITS[] = {{"", 1},      {"B", 1},           {"KiB", KIB},    {"MiB", MIB},
                 {"GiB", GIB}, {"TiB", KIB * GIB}, {"K", KIB},      {"M", MIB},
                 {"G", GIB},   {"kB", 1000},       {"MB", 1000000}, {"GB", 1000000000}};
    uint64_t amount = 0;
    const char *unit = NULL;
    if (node->kind == NODE_TEXT && text_number(node->text, JSON_MAX_INTEGER, &amount, &unit)) {
        unit += strspn(unit, " ");
        for (size_t i = 0; i < LENGTH(UNITS); i++) {
            const bool is_in_range = amount > 0 && amount <= JSON_MAX_INTEGER / UNITS[i].size;
            if (is_in_range && strcasecmp(unit, UNITS[i].name) == 0) {
                *(uint64_t *)slot = amount * UNITS[i].size;
                return true;
            }
        }
    }
    return REFUSE(reader, node, "%s must be a whole size above zero, such as 512MiB or 4GiB", key);
}

bool read_count(const Reader *reader, const char *key, const Node *node, void *slot) {
    uint64_t *count = slot;
    const char *rest = "";
    const bool is_number =
        node->kind == NODE_TEXT && text_number(node->text, 1000000, count, &rest);
    if (!is_number || *rest != '\0' || *count == 0)
        return REFUSE(reader, node, "%s must be a whole number from 1 to 1000000", key);
    return true;
}

bool read_limits(const Reader *reader, const char *key, const Node *node, void *slot) {
    static const Field FIELDS[] = {{"memory", read_size, offsetof(Limits, memory)},
                                   {"processes", read_count, offsetof(Limits, processes)},
                                   {"disk", read_size, offsetof(Limits, disk)},
                                   {"output", read_size, offsetof(Limits, output)},
                                   {0}};
    if (!schema_read(reader, key, node, FIELDS, slot))
        return false;
    if (((const Limits *)slot)->output > GIB)
        return REFUSE(reader, node, "output is past the limit of 1GiB");
    return true;
}

json_t *schema_limits_json(const Limits *limits) {
    json_t *value = json_build("{}");
    json_put(value, "memory", json_count(limits->memory));
    json_put(value, "processes", json_count(limits->processes));
    json_put(value, "disk", json_count(limits->disk));
    json_put(value, "output", json_count(limits->output));
    return value;
}

static bool check_variable_name(const Reader *reader, const Node *node, const char *name) {
    bool is_name = name[0] != '\0' && !isdigit((unsigned char)name[0]);
    for (const char *at = name; *at; at++)
        is_name &= isalnum((unsigned char)*at) || *at == '_';
    if (!is_name)
        return REFUSE(reader, node, "\"%s\" is not the name of a variable", name);
    if (starts_with(name, "WARRANT_"))
        return REFUSE(reader, node, "%s: names that start with WARRANT_ are reserved", name);
    if (same(name, "PATH"))
        return REFUSE(reader, node,
                      "PATH is set with sandbox.path; env can only append, as in \"$PATH:FOLDER\"");
    return true;
}

bool read_variables(const Reader *reader, const char *key, const Node *node, void *slot) {
    Strings *names = slot;
    if (!read_texts(reader, key, node, names))
        return false;
    strings_sort(names);
    EACH (name, *names)
        if (!check_variable_name(reader, node, *name))
            return false;
    return true;
}

bool read_environment(const Reader *reader, const char *key, const Node *node, void *slot) {
    Strings variables = {0};
    if (node->kind != NODE_MAP && node->kind != NODE_NULL)
        return REFUSE(reader, node, "%s must be a mapping, such as {TZ: UTC}", key);
    EACH (item, node->children) {
        const char *name = item->key->text;
        if (!item->value->text)
            return REFUSE(reader, item->value, "%s must be one value", name);
        /* PATH may only be appended to. A folder of the workspace at its front would let the
         * builder supply the programs that a check runs, even its shell. */
        const bool appends_to_path = same(name, "PATH") && starts_with(item->value->text, "$PATH:");
        if (!appends_to_path && !check_variable_name(reader, item->key, name))
            return false;
        VEC_PUSH(reader->pool, &variables,
                 pool_printf(reader->pool, "%s=%s", name, item->value->text));
    }
    strings_sort(&variables);
    *(Strings *)slot = variables;
    return true;
}

static const char *const SHELL[] = {"bash", "-eo", "pipefail", "-c"};

bool read_command(const Reader *reader, const char *key, const Node *node, void *slot) {
    Strings words = {0};
    const char *first = "";
    if (node->kind != NODE_LIST) {
        if (!read_text(reader, key, node, &first))
            return false;
        for (size_t i = 0; i < LENGTH(SHELL); i++)
            VEC_PUSH(reader->pool, &words, SHELL[i]);
        VEC_PUSH(reader->pool, &words, first);
    }
    EACH (item, node->children) {
        if (!item->value->text)
            return REFUSE(reader, item->value, "%s: put quotes around this argument", key);
        VEC_PUSH(reader->pool, &words, item->value->text);
        first = words.items[0];
    }
    *(Strings *)slot = words;
    if (first[strspn(first, " \t\n")] == '\0')
        return REFUSE(reader, node, "%s has no command", key);
    return true;
}

const char *command_script(const Strings *command) {
    if (command->count != LENGTH(SHELL) + 1)
        return NULL;
    for (size_t i = 0; i < LENGTH(SHELL); i++)
        if (!same(command->items[i], SHELL[i]))
            return NULL;
    return command->items[LENGTH(SHELL)];
}

bool read_paths(const Reader *reader, const char *key, const Node *node, void *slot) {
    const Strings *paths = slot;
    if (node->kind == NODE_NULL)
        return REFUSE(reader, node, "%s has no value; write [] for no files", key);
    if (!read_texts(reader, key, node, slot))
        return false;
    EACH (path, *paths) {
        const Strings parts = strings_split(reader->pool, *path, '/');
        const bool leaves_folder = **path == '/' || strings_has(&parts, "..");
        if (leaves_folder || same(path_normalize(reader->pool, *path), "/"))
            return REFUSE(reader, node, "%s: \"%s\" does not name something inside the folder", key,
                          *path);
    }
    return true;
}
