#include "examiner/pinned/formats/format.h"

#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/formats/toml.h"
#include "policy/yaml.h"

#include <string.h>

static json_t *parse_json(Pool *pool, const Buf *text) {
    const char *start = without_byte_order_mark(text->data);
    const size_t size = text->size - (size_t)(start - text->data);
    if (text->size == 0)
        return json_own(pool, json_build("{}"));
    /* If a key is repeated, the last value counts, as it does in JavaScript. */
    json_t *root = json_loadb(start, size, 0, NULL);
    if (root)
        json_own(pool, root);
    return json_is_object(root) ? root : NULL;
}

static int add_bytes(const char *bytes, size_t size, void *out) {
    buf_add(out, bytes, size);
    return ((Buf *)out)->size > FORMAT_MOST_WRITTEN ? -1 : 0;
}

static void write_json(Buf *out, json_t *root) {
    const int status = json_dump_callback(root, add_bytes, out, JSON_INDENT(2));
    /* Output past the limit is no fault here: the caller sees its size. */
    if (status != 0 && out->size <= FORMAT_MOST_WRITTEN)
        die("cannot write JSON");
    buf_puts(out, "\n");
}

static json_t *scalar_json(const Node *node) {
    if (node->is_quoted)
        return json_string(node->text);
    json_t *typed = json_loads(node->text, JSON_DECODE_ANY, NULL);
    if (json_is_boolean(typed) || json_is_integer(typed))
        return typed;
    json_decref(typed);
    return json_string(node->text);
}

static json_t *node_json(const Node *node) {
    if (node->kind == NODE_NULL)
        return json_null();
    if (node->kind == NODE_TEXT)
        return scalar_json(node);

    json_t *holder = json_build(node->kind == NODE_LIST ? "[]" : "{}");
    EACH (child, node->children) {
        json_t *value = node_json(child->value);
        int status = 0;
        if (child->key)
            status = json_object_set_new(holder, child->key->text, value);
        else
            status = json_array_append_new(holder, value);
        if (status != 0) {
            json_decref(holder);
            return NULL;
        }
    }
    return holder;
}

static json_t *parse_yaml(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    const Node *node = NULL;
    Error unreadable;
    if (!yaml_parse(local, "", text, &node, &unreadable))
        return NULL;
    json_t *root = node->kind == NODE_NULL ? json_build("{}") : node_json(node);
    if (root)
        json_own(pool, root);
    return json_is_object(root) ? root : NULL;
}

typedef struct {
    Pool *pool;
    json_t *root;
    json_t *section;
    const char *key;
    Buf value;
} Ini;

static bool end_value(Ini *ini) {
    const char *key = ini->key;
    ini->key = NULL;
    if (!key)
        return true;
    return json_object_set_new(ini->section, key, json_string(ini->value.data)) == 0;
}

static bool start_section(Ini *ini, const char *line) {
    const size_t length = strcspn(line + 1, "[]#;");
    const char *name = pool_copy(ini->pool, line + 1, length);
    if (line[1 + length] != ']' || json_object_get(ini->root, name))
        return false;
    const char *rest = line_trimmed(ini->pool, line + length + 2);
    if (*rest && (!strchr("#;", *rest) || strchr(rest, ']')))
        return false;
    if (json_object_set_new(ini->root, name, json_object()) != 0)
        return false;
    ini->section = json_object_get(ini->root, name);
    return true;
}

static bool read_ini_line(Ini *ini, const char *line) {
    const char *content = line_trimmed(ini->pool, line);
    if (*content == '\0' || *content == '#' || *content == ';')
        return true;

    /* Python takes other spaces for indentation too, so refuse a line that may start with one. */
    const unsigned char first = (unsigned char)*line;
    const bool is_control = first < ' ' && first != '\t';
    if (is_control || first > '~')
        return false;
    if (*line == ' ' || *line == '\t') {
        buf_printf(&ini->value, "\n%s", content);
        return ini->key != NULL;
    }

    if (!end_value(ini))
        return false;
    if (*line == '[')
        return start_section(ini, content);

    const size_t length = strcspn(content, "=:");
    if (!ini->section || content[length] == '\0')
        return false;

    ini->key = line_trimmed(ini->pool, pool_copy(ini->pool, content, length));
    ini->value = buf_new(ini->pool);
    buf_puts(&ini->value, line_trimmed(ini->pool, content + length + 1));
    return !json_object_get(ini->section, ini->key);
}

static json_t *parse_ini(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    Ini ini = {.pool = local, .root = json_own(pool, json_build("{}")), .value = buf_new(local)};
    Strings lines = {0};
    if (!lines_split(local, text, &lines))
        return NULL;
    EACH (line, lines)
        if (!read_ini_line(&ini, *line))
            return NULL;
    if (!end_value(&ini))
        return NULL;
    return ini.root;
}

static void write_ini(Buf *out, json_t *root) {
    const char *name = NULL;
    const char *key = NULL;
    json_t *section = NULL;
    json_t *value = NULL;

    json_object_foreach (root, name, section) {
        buf_printf(out, "[%s]\n", name);
        json_object_foreach (section, key, value) {
            const char *text = json_string_value(value);
            buf_printf(out, "%s =", key);
            if (*text && *text != '\n')
                buf_puts(out, " ");
            for (; *text; text++) {
                buf_add(out, text, 1);
                if (*text == '\n')
                    buf_puts(out, "    ");
            }
            buf_puts(out, "\n");
        }
    }
}

/* Gives each of `specifiers` the entry `body`. Fails if a specifier is repeated, or if `size`, the
 * size that the lock would have when written, passes the limit. */
static bool add_yarn_entry(json_t *root, const Strings *specifiers, const Buf *body, size_t *size) {
    *size += specifiers->count * body->size;
    if (*size > FORMAT_MOST_WRITTEN)
        return false;

    json_t *entry = json_string(body->data);
    bool is_added = true;
    EACH (specifier, *specifiers) {
        if (json_object_get(root, *specifier))
            is_added = false;
        if (json_object_set(root, *specifier, entry) != 0)
            is_added = false;
    }
    json_decref(entry);
    return is_added;
}

static json_t *parse_yarn(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    json_t *root = json_own(pool, json_build("{}"));
    Strings lines = {0};
    Strings specifiers = {0};
    size_t size = 0;
    Buf body = buf_new(local);
    if (!lines_split(local, text, &lines))
        return NULL;

    EACH (line, lines) {
        const size_t length = strlen(*line);
        if (length == 0 || **line == '#')
            continue;
        if (starts_with(*line, "  ") && specifiers.count > 0) {
            buf_printf(&body, "%s\n", *line);
            continue;
        }
        const bool is_heading = (*line)[length - 1] == ':' && !strchr(*line, '\\');
        if (!is_heading)
            return NULL;
        /* A heading ends the entry before it. */
        if (!add_yarn_entry(root, &specifiers, &body, &size))
            return NULL;
        const Strings parts = line_words(local, pool_copy(local, *line, length - 1), "\",");
        specifiers = (Strings){0};
        body = buf_new(local);
        EACH (part, parts)
            if (!same(*part, " "))
                VEC_PUSH(local, &specifiers, line_trimmed(local, *part));
    }

    if (!add_yarn_entry(root, &specifiers, &body, &size))
        return NULL;
    return root;
}

static void write_yarn(Buf *out, json_t *root) {
    const char *specifier = NULL;
    json_t *body = NULL;
    buf_puts(out, "# yarn lockfile v1\n");
    json_object_foreach (root, specifier, body)
        buf_printf(out, "\n\"%s\":\n%s", specifier, json_string_value(body));
}

const Format FORMAT_JSON = {parse_json, write_json};
const Format FORMAT_TOML = {toml_parse, toml_write};
const Format FORMAT_YAML = {parse_yaml, write_json};
const Format FORMAT_INI = {parse_ini, write_ini};
const Format FORMAT_YARN = {parse_yarn, write_yarn};
