#include "extras/contracts/lib/format/json_schema.h"

#include <string.h>

/* One place in a schema, both as it was written and as a value. */
typedef struct {
    const Loader *loader;
    json_t *root;
    const char *path;
    const Node *node;
    json_t *value;
} Place;

static bool check_schema(const Place *place);

/* Refuses the place unless `is_so`. */
static bool must_be(const Place *place, bool is_so, const char *what) {
    if (is_so)
        return true;
    return REFUSE(&place->loader->reader, place->node, "%s must be %s", place->path, what);
}

static Place child_of(const Place *place, const NodeItem *item) {
    Place child = {.loader = place->loader, .root = place->root, .node = item->value};
    const char *key = NULL;
    if (item->key) {
        key = item->key->text;
        child.value = json_object_get(place->value, key);
    } else {
        const size_t index = (size_t)(item - place->node->children.items);
        key = pool_printf(place->loader->reader.pool, "%zu", index);
        child.value = json_array_get(place->value, index);
    }
    child.path = key_path(place->loader, place->path, key);
    return child;
}

static bool check_each(const Place *place, bool (*check)(const Place *)) {
    EACH (item, place->node->children) {
        const Place child = child_of(place, item);
        if (!check(&child))
            return false;
    }
    return true;
}

/* A list or mapping, which must have the right shape, and then each of its values. */
static bool check_group(const Place *place, bool has_shape, const char *shape,
                        bool (*check)(const Place *)) {
    if (!must_be(place, has_shape, shape))
        return false;
    return check_each(place, check);
}

static bool check_text(const Place *place) {
    return must_be(place, json_is_string(place->value), "text; put quotes around it");
}

static bool check_type(const Place *place) {
    static const char *const TYPES[] = {"object",  "array",   "string", "number",
                                        "integer", "boolean", "null"};
    for (size_t i = 0; place->node->text && i < LENGTH(TYPES); i++)
        if (same(place->node->text, TYPES[i]))
            return true;
    return must_be(place, false, "object, array, string, number, integer, boolean or null");
}

static bool check_reference(const Place *place) {
    if (!check_text(place))
        return false;
    const json_t *target = json_schema_resolve(place->root, json_string_value(place->value));
    return must_be(place, target != NULL, "a name that is defined");
}

static bool check_form(const Place *place, Form form) {
    const json_t *value = place->value;
    const bool has_items = json_array_size(value) > 0;
    switch (form) {
    case FORM_UNSUPPORTED:
        return key_note_unenforced(place->loader, place->path, place->node);
    case FORM_TEXT:
        return check_text(place);
    case FORM_LIST:
        return must_be(place, json_is_array(value), "a list");
    case FORM_NAMES:
        return check_group(place, json_is_array(value), "a list", check_text);
    case FORM_TYPES:
        return has_items ? check_each(place, check_type) : check_type(place);
    case FORM_NUMBER:
        return must_be(place, json_is_number(value), "a number");
    case FORM_COUNT:
        return must_be(place, json_is_integer(value) && json_integer_value(value) >= 0,
                       "a whole number, from 0");
    case FORM_REFERENCE:
        return check_reference(place);
    case FORM_SCHEMA:
        return check_schema(place);
    case FORM_SCHEMA_LIST:
        return check_group(place, has_items, "a list of schemas", check_schema);
    case FORM_SCHEMA_MAP:
        return check_group(place, json_is_object(value), "a mapping from names to schemas",
                           check_schema);
    default:
        return true;
    }
}

static bool note_unknown(const Place *place, const Node *key) {
    SCOPED_POOL(local);
    Strings restricting = {0};
    for (const Keyword *keyword = KEYWORDS; keyword->name; keyword++)
        if (keyword->test)
            VEC_PUSH(local, &restricting, keyword->name);
    return key_note_unknown(place->loader, place->path, place->node, key, &restricting);
}

static bool check_schema(const Place *place) {
    if (!json_is_object(place->value))
        return must_be(place, json_is_boolean(place->value), "a schema, such as {type: string}");
    EACH (item, place->node->children) {
        const Keyword *keyword = json_schema_keyword(place->value, item->key->text);
        const Place child = child_of(place, item);
        if (keyword && !check_form(&child, keyword->form))
            return false;
        if (!keyword && !note_unknown(place, item->key))
            return false;
    }
    return true;
}

bool json_schema_read(const Loader *loader, const char *path, const Node *node, json_t **schema) {
    json_t *root = json_own(loader->reader.pool, value_from_yaml(node));
    if (!check_schema(
            &(Place){.loader = loader, .root = root, .path = path, .node = node, .value = root}))
        return false;
    *schema = root;
    return true;
}
