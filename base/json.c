#include "base/json.h"

static void require(bool worked) {
    if (!worked)
        die("cannot build a JSON value");
}

static void release_value(void *value) {
    json_decref(value);
}

json_t *json_own(Pool *pool, json_t *value) {
    pool_defer(pool, release_value, value);
    return value;
}

json_t *json_build(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *value = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    require(value != NULL);
    return value;
}

void json_put(json_t *object, const char *key, json_t *value) {
    require(json_object_set_new(object, key, value) == 0);
}

void json_push(json_t *array, json_t *value) {
    require(json_array_append_new(array, value) == 0);
}

json_t *json_strings(const Strings *list) {
    json_t *array = json_build("[]");
    EACH (item, *list)
        json_push(array, json_string(*item));
    return array;
}

json_t *json_count(uint64_t count) {
    require(count <= JSON_MAX_INTEGER);
    return json_build("I", (json_int_t)count);
}

json_t *json_text_or_null(const char *text) {
    return json_build("s?", text);
}

Buf json_canonical(Pool *pool, json_t *value) {
    Buf out = buf_new(pool);
    Error error;
    require(json_write_canonical(&out, value, &error));
    json_decref(value);
    return out;
}

Digest json_digest(json_t *value) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, value);
    return digest_of(bytes.data, bytes.size);
}

bool json_get_text(const json_t *object, const char *key, const char **text) {
    const char *value = json_string_value(json_object_get(object, key));
    if (!value)
        return false;
    *text = value;
    return true;
}

bool json_get_count(const json_t *object, const char *key, uint64_t *count) {
    const json_t *value = json_object_get(object, key);
    if (!json_is_integer(value) || json_integer_value(value) < 0)
        return false;
    *count = (uint64_t)json_integer_value(value);
    return true;
}

bool json_get_digest(const json_t *object, const char *key, Digest *digest) {
    const char *text = NULL;
    if (!json_get_text(object, key, &text))
        return false;
    return digest_parse(text, digest);
}

bool json_get_strings(Pool *pool, const json_t *object, const char *key, Strings *list) {
    const json_t *array = json_object_get(object, key);
    Strings items = {0};
    if (!json_is_array(array))
        return false;
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (!text)
            return false;
        VEC_PUSH(pool, &items, text);
    }
    *list = items;
    return true;
}
