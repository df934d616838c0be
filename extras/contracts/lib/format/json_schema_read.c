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

static bool must_be(const Place *place, const char *what) {
    return REFUSE(&place->loader->reader, place->node, "%s must be %s", place->path, what);
}

static Place child_of(const Place *place, const NodeItem *item) {
    const size_t index = (size_t)(item - place->node->children.items);
    const char *key =
        item->key ? item->key->text : pool_printf(place->loader->reader.pool, "%zu", index);
    return (Place){
        place->loader, place->root, key_path(place->loader, place->path, key), item->value,
        item->key ? json_object_get(place->value, key) : json_array_get(place->value, index)};
}

static bool check_each(const Place *place, bool (*check)(const Place *)) {
    EACH (item, place->node->children) {
        const Place child = child_of(place, item);
        if (!check(&child))
            return false;
    }
    return true;
}

static bool check_text(const Place *place) {
    return json_is_string(place->value) || must_be(place, "text; put quotes around it");
}

static bool check_type(const Place *place) {
    static const char *const TYPES[] = {"object",  "array",   "string", "number",
                                        "integer", "boolean", "null"};
    for (size_t i = 0; place->node->text && i < LENGTH(TYPES); i++)
        if (same(place->node->text, TYPES[i]))
            return true;
    return must_be(place, "object, array, string, number, integer, boolean or null");
}

static bool check_reference(const Place *place) {
    const char *reference = json_string_value(place->value);
    return json_schema_resolve(place->root, reference) || must_be(place, "a name that is defined");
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
        return json_is_array(value) || must_be(place, "a list");
    case FORM_NAMES:
        return json_is_array(value) ? check_each(place, check_text) : must_be(place, "a list");
    case FORM_TYPES:
        return has_items ? check_each(place, check_type) : check_type(place);
    case FORM_NUMBER:
        return json_is_number(value) || must_be(place, "a number");
    case FORM_COUNT:
        return (json_is_integer(value) && json_integer_value(value) >= 0) ||
               must_be(place, "a whole number, from 0");
    case FORM_REFERENCE:
        return check_text(place) && check_reference(place);
    case FORM_SCHEMA:
        return check_schema(place);
    case FORM_SCHEMA_LIST:
        return has_items ? check_each(place, check_schema) : must_be(place, "a list of schemas");
    case FORM_SCHEMA_MAP:
        return json_is_object(value) ? check_each(place, check_schema)
                                     : must_be(place, "a mapping from names to schemas");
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
        return json_is_boolean(place->value) || must_be(place, "a schema, such as {type: string}");
    EACH (item, place->node->children) {
        const Keyword *keyword = json_schema_keyword(place->value, item->key->text);
        const Place child = child_of(place, item);
        if (!(keyword ? check_form(&child, keyword->form) : note_unknown(place, item->key)))
            return false;
    }
    return true;
}

bool json_schema_read(const Loader *loader, const char *path, const Node *node, json_t **schema) {
    json_t *root = json_own(loader->reader.pool, value_from_yaml(node));
    if (!check_schema(&(Place){loader, root, path, node, root}))
        return false;
    *schema = root;
    return true;
}
