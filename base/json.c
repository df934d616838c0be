#include "base/json.h"

#include <string.h>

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

static void write_string(Buf *out, const char *text, size_t size) {
    static const char SPECIAL[] = "\"\\\b\f\n\r\t";
    static const char ESCAPE[] = "\"\\bfnrt";
    size_t plain = 0;
    buf_puts(out, "\"");
    for (size_t at = 0; at < size; at++) {
        const unsigned char byte = (unsigned char)text[at];
        if (byte >= 0x20 && byte != '"' && byte != '\\')
            continue;
        buf_add(out, text + plain, at - plain);
        plain = at + 1;
        const char *special = memchr(SPECIAL, byte, sizeof SPECIAL - 1);
        if (special)
            buf_printf(out, "\\%c", ESCAPE[special - SPECIAL]);
        else
            buf_printf(out, "\\u%04x", byte);
    }
    buf_add(out, text + plain, size - plain);
    buf_puts(out, "\"");
}

/* RFC 8785 sorts by UTF-16 units. That is the order of UTF-8 bytes, except that U+E000 to U+FFFF
 * (lead bytes EE and EF) come after the characters beyond U+FFFF (F0 to F4). */
static int utf16_rank(unsigned char byte) {
    return byte == 0xee || byte == 0xef ? byte + 0x100 : byte;
}

static int compare_keys(const void *left_item, const void *right_item) {
    const unsigned char *left = *(const unsigned char *const *)left_item;
    const unsigned char *right = *(const unsigned char *const *)right_item;
    while (*left && *left == *right) {
        left++;
        right++;
    }
    return utf16_rank(*left) - utf16_rank(*right);
}

static bool write_object(Buf *out, json_t *object, Error *error) {
    SCOPED_POOL(local);
    Strings keys = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        VEC_PUSH(local, &keys, json_object_iter_key(at));
    VEC_SORT(&keys, compare_keys);
    buf_puts(out, "{");
    EACH (key, keys) {
        buf_puts(out, key == keys.items ? "" : ",");
        write_string(out, *key, strlen(*key));
        buf_puts(out, ":");
        if (!json_write_canonical(out, json_object_get(object, *key), error))
            return false;
    }
    buf_puts(out, "}");
    return true;
}

static bool write_array(Buf *out, const json_t *array, Error *error) {
    buf_puts(out, "[");
    for (size_t i = 0; i < json_array_size(array); i++) {
        buf_puts(out, i == 0 ? "" : ",");
        if (!json_write_canonical(out, json_array_get(array, i), error))
            return false;
    }
    buf_puts(out, "]");
    return true;
}

bool json_write_canonical(Buf *out, json_t *value, Error *error) {
    const json_int_t integer = json_integer_value(value);
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return write_object(out, value, error);
    case JSON_ARRAY:
        return write_array(out, value, error);
    case JSON_STRING:
        write_string(out, json_string_value(value), json_string_length(value));
        return true;
    case JSON_INTEGER:
        if (integer > (json_int_t)JSON_MAX_INTEGER || integer < -(json_int_t)JSON_MAX_INTEGER)
            return FAIL(error, "it holds an integer beyond 2^53");
        buf_printf(out, "%lld", integer);
        return true;
    case JSON_TRUE:
    case JSON_FALSE:
        buf_puts(out, json_is_true(value) ? "true" : "false");
        return true;
    case JSON_NULL:
        buf_puts(out, "null");
        return true;
    case JSON_REAL:
        break;
    }
    return FAIL(error, "it holds a number that is no integer");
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

bool json_read_canonical(Pool *pool, const char *bytes, size_t size, json_t **value, Error *error) {
    SCOPED_POOL(local);
    json_t *read = json_loadb(bytes, size, JSON_REJECT_DUPLICATES, NULL);
    if (!read)
        return FAIL(error, "it is not valid JSON");
    json_own(pool, read);
    Buf again = buf_new(local);
    if (!json_write_canonical(&again, read, error))
        return false;
    if (again.size != size || memcmp(again.data, bytes, size) != 0)
        return FAIL(error, "it is not in canonical form");
    *value = read;
    return true;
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
    return json_get_text(object, key, &text) && digest_parse(text, digest);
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
