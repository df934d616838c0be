#include "auditor/object_list.h"

static bool is_new(ObjectList *inventory, const char *kind, const Digest *digest) {
    SCOPED_POOL(local);
    return map_add(inventory->pool, &inventory->seen,
                   pool_printf(local, "%s %s", kind, digest->text));
}

void object_list_add(ObjectList *inventory, const Digest *object) {
    if (is_new(inventory, "object", object))
        VEC_PUSH(inventory->pool, &inventory->objects, *object);
}

static bool digest_in(const json_t *name, Digest *digest, Error *error) {
    if (json_is_string(name) && digest_parse(json_string_value(name), digest))
        return true;
    error_set(error, "a stored baseline or check is malformed");
    error->damage = true;
    return false;
}

static bool add_named(ObjectList *inventory, const json_t *name, Error *error) {
    Digest digest;
    if (!digest_in(name, &digest, error))
        return false;
    object_list_add(inventory, &digest);
    return true;
}

/* Gives the value unless it has been seen already; then NULL, which reads as an empty one. */
static bool load_once(Pool *pool, ObjectList *inventory, const char *kind, const Digest *digest,
                      json_t **value, Error *error) {
    *value = NULL;
    if (!is_new(inventory, kind, digest))
        return true;
    object_list_add(inventory, digest);
    return store_get_json(pool, inventory->store, digest, value, error);
}

static bool add_part(ObjectList *inventory, const json_t *name, Error *error) {
    SCOPED_POOL(local);
    json_t *part = NULL;
    Digest digest;
    if (!digest_in(name, &digest, error) ||
        !load_once(local, inventory, "part", &digest, &part, error))
        return false;
    for (size_t i = 0; i < json_array_size(part); i++) {
        const json_t *file = json_array_get(part, i);
        if (!json_object_get(file, "link") &&
            !add_named(inventory, json_object_get(file, "digest"), error))
            return false;
    }
    return true;
}

bool object_list_add_check(ObjectList *inventory, const Digest *check, Error *error) {
    SCOPED_POOL(local);
    json_t *definition = NULL;
    json_t *view = NULL;
    Digest digest;
    if (!load_once(local, inventory, "check", check, &definition, error) ||
        (definition && !(digest_in(json_object_get(definition, "files"), &digest, error) &&
                         load_once(local, inventory, "view", &digest, &view, error))))
        return false;
    for (size_t i = 0; i < json_array_size(view); i++)
        if (!add_part(inventory, json_array_get(view, i), error))
            return false;
    return true;
}

bool object_list_add_baseline(ObjectList *inventory, const Digest *baseline, bool with_checks,
                              Error *error) {
    SCOPED_POOL(local);
    json_t *summary = NULL;
    if (!load_once(local, inventory, with_checks ? "approved" : "baseline", baseline, &summary,
                   error) ||
        (summary && !(add_named(inventory, json_object_get(summary, "intent"), error) &&
                      add_named(inventory, json_object_get(summary, "policy"), error))))
        return false;
    if (json_object_get(summary, "contract") &&
        !add_named(inventory, json_object_get(summary, "contract"), error))
        return false;
    const json_t *checks = json_object_get(summary, "checks");
    for (size_t i = 0; with_checks && i < json_array_size(checks); i++) {
        Digest check;
        if (!digest_in(json_object_get(json_array_get(checks, i), "digest"), &check, error) ||
            !object_list_add_check(inventory, &check, error))
            return false;
    }
    return true;
}

bool object_list_check(ObjectList *inventory, Error *error) {
    const Digests objects = inventory->objects;
    inventory->objects.count = 0;
    EACH (object, objects)
        if (!store_check(inventory->store, object, error))
            return false;
    return true;
}
