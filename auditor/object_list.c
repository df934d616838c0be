#include "auditor/object_list.h"

static bool mark_seen(ObjectList *list, const char *kind, const Digest *digest) {
    SCOPED_POOL(local);
    return map_add(list->pool, &list->seen, pool_printf(local, "%s %s", kind, digest->text));
}

void object_list_add(ObjectList *list, const Digest *object) {
    if (mark_seen(list, "object", object))
        VEC_PUSH(list->pool, &list->objects, *object);
}

static bool digest_in(const json_t *name, Digest *digest, Error *error) {
    if (json_is_string(name) && digest_parse(json_string_value(name), digest))
        return true;
    error_set(error, "a stored baseline or check is malformed");
    error->damage = true;
    return false;
}

static bool add_named(ObjectList *list, const json_t *name, Error *error) {
    Digest digest;
    if (!digest_in(name, &digest, error))
        return false;
    object_list_add(list, &digest);
    return true;
}

/* Lists and parses an object. If it was seen before, `value` is NULL, which reads as empty. */
static bool load_once(Pool *pool, ObjectList *list, const char *kind, const Digest *digest,
                      json_t **value, Error *error) {
    *value = NULL;
    if (!mark_seen(list, kind, digest))
        return true;
    object_list_add(list, digest);
    return store_get_json(pool, list->store, digest, value, error);
}

static bool add_part(ObjectList *list, const json_t *name, Error *error) {
    SCOPED_POOL(local);
    json_t *part = NULL;
    Digest digest;

    if (!digest_in(name, &digest, error))
        return false;
    if (!load_once(local, list, "part", &digest, &part, error))
        return false;
    for (size_t i = 0; i < json_array_size(part); i++) {
        const json_t *file = json_array_get(part, i);
        if (!json_object_get(file, "link") &&
            !add_named(list, json_object_get(file, "digest"), error))
            return false;
    }
    return true;
}

bool object_list_add_check(ObjectList *list, const Digest *check, Error *error) {
    SCOPED_POOL(local);
    json_t *definition = NULL;
    json_t *view = NULL;
    Digest digest;

    if (!load_once(local, list, "check", check, &definition, error))
        return false;
    if (!definition)
        return true;
    if (!digest_in(json_object_get(definition, "files"), &digest, error))
        return false;
    if (!load_once(local, list, "view", &digest, &view, error))
        return false;
    for (size_t i = 0; i < json_array_size(view); i++)
        if (!add_part(list, json_array_get(view, i), error))
            return false;
    return true;
}

bool object_list_add_baseline(ObjectList *list, const Digest *baseline, bool with_checks,
                              Error *error) {
    SCOPED_POOL(local);
    json_t *summary = NULL;
    /* A baseline that was listed without its checks must be read again when they are wanted. */
    const char *kind = with_checks ? "approved" : "baseline";
    if (!load_once(local, list, kind, baseline, &summary, error))
        return false;
    if (!summary)
        return true;
    if (!add_named(list, json_object_get(summary, "intent"), error))
        return false;
    if (!add_named(list, json_object_get(summary, "policy"), error))
        return false;
    if (json_object_get(summary, "contract") &&
        !add_named(list, json_object_get(summary, "contract"), error))
        return false;
    const json_t *checks = json_object_get(summary, "checks");
    for (size_t i = 0; with_checks && i < json_array_size(checks); i++) {
        Digest check;
        if (!digest_in(json_object_get(json_array_get(checks, i), "digest"), &check, error))
            return false;
        if (!object_list_add_check(list, &check, error))
            return false;
    }
    return true;
}

bool object_list_check(ObjectList *list, Error *error) {
    const Digests listed = list->objects;
    list->objects.count = 0;
    EACH (object, listed)
        if (!store_check(list->store, object, error))
            return false;
    return true;
}
