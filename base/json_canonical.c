#include "base/json_canonical.h"

#include <ctype.h>
#include <string.h>

static const char SPECIAL[] = "\"\\\b\f\n\r\t";
static const char ESCAPE[] = "\"\\bfnrt";
enum { DEEPEST = 64 };

static void write_string(Buf *out, const char *text, size_t size) {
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

static bool write_object(Buf *out, json_t *object, JsonNumberWriter *write_number, Error *error) {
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
        if (!json_write_canonical_with(out, json_object_get(object, *key), write_number, error))
            return false;
    }
    buf_puts(out, "}");
    return true;
}

static bool write_array(Buf *out, const json_t *array, JsonNumberWriter *write_number,
                        Error *error) {
    buf_puts(out, "[");
    for (size_t i = 0; i < json_array_size(array); i++) {
        buf_puts(out, i == 0 ? "" : ",");
        if (!json_write_canonical_with(out, json_array_get(array, i), write_number, error))
            return false;
    }
    buf_puts(out, "]");
    return true;
}

bool json_write_canonical_with(Buf *out, json_t *value, JsonNumberWriter *write_number,
                               Error *error) {
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return write_object(out, value, write_number, error);
    case JSON_ARRAY:
        return write_array(out, value, write_number, error);
    case JSON_STRING:
        write_string(out, json_string_value(value), json_string_length(value));
        return true;
    case JSON_TRUE:
    case JSON_FALSE:
        buf_puts(out, json_is_true(value) ? "true" : "false");
        return true;
    case JSON_NULL:
        buf_puts(out, "null");
        return true;
    case JSON_INTEGER:
    case JSON_REAL:
        break;
    }
    return write_number(out, value, error);
}

/* Readers that hold numbers as doubles would round a larger integer, and get another digest. */
static bool write_safe_integer(Buf *out, const json_t *number, Error *error) {
    const json_int_t integer = json_integer_value(number);
    if (!json_is_integer(number))
        return FAIL(error, "it holds a number that is no integer");
    if (integer > (json_int_t)JSON_MAX_INTEGER || integer < -(json_int_t)JSON_MAX_INTEGER)
        return FAIL(error, "it holds an integer beyond 2^53");
    buf_printf(out, "%lld", integer);
    return true;
}

bool json_write_canonical(Buf *out, json_t *value, Error *error) {
    return json_write_canonical_with(out, value, write_safe_integer, error);
}

/* Reading with jansson and writing again to compare would accept the same texts, but would take a
 * quarter of the time of an audit. Each function gives NULL or false for any other spelling. */
typedef struct {
    const char *at;
    const char *end;
} Cursor;

static bool take(Cursor *cursor, const char *text) {
    const size_t length = strlen(text);
    const bool is_next =
        (size_t)(cursor->end - cursor->at) >= length && memcmp(cursor->at, text, length) == 0;
    cursor->at += is_next ? length : 0;
    return is_next;
}

/* Whichever control character the writer spells so. No text holds a NUL. */
static bool take_escape(Cursor *cursor, Buf *text) {
    const char *special =
        cursor->at < cursor->end ? memchr(ESCAPE, *cursor->at, sizeof ESCAPE - 1) : NULL;
    if (special) {
        cursor->at++;
        buf_add(text, &SPECIAL[special - ESCAPE], 1);
        return true;
    }
    for (char byte = 1; byte < 0x20; byte++)
        if (!strchr(SPECIAL, byte) &&
            take(cursor, (const char[]){'u', '0', '0', "01"[byte / 16],
                                        "0123456789abcdef"[byte % 16], '\0'})) {
            buf_add(text, &byte, 1);
            return true;
        }
    return false;
}

/* jansson then checks that it is UTF-8. */
static bool read_text(Cursor *cursor, Buf *text) {
    buf_set_size(text, 0);
    if (!take(cursor, "\""))
        return false;
    do {
        const char *start = cursor->at;
        const char *at = start;
        while (at < cursor->end && (unsigned char)*at >= 0x20 && *at != '"' && *at != '\\')
            at++;
        buf_add(text, start, (size_t)(at - start));
        cursor->at = at;
        if (take(cursor, "\""))
            return true;
    } while (take(cursor, "\\") && take_escape(cursor, text));
    return false;
}

static json_t *read_integer(Cursor *cursor) {
    const bool is_negative = take(cursor, "-");
    uint64_t size = 0;
    if (take(cursor, "0"))
        return is_negative ? NULL : json_integer(0);
    while (cursor->at < cursor->end && isdigit((unsigned char)*cursor->at) &&
           size <= JSON_MAX_INTEGER)
        size = 10 * size + (uint64_t)(*cursor->at++ - '0');
    if (size == 0 || size > JSON_MAX_INTEGER)
        return NULL;
    return json_integer(is_negative ? -(json_int_t)size : (json_int_t)size);
}

static json_t *read_value(Cursor *cursor, Buf *text, int depth);

static bool read_items(Cursor *cursor, Buf *text, int depth, json_t *array) {
    if (take(cursor, "]"))
        return true;
    do {
        if (json_array_append_new(array, read_value(cursor, text, depth)) != 0)
            return false;
    } while (take(cursor, ","));
    return take(cursor, "]");
}

static bool read_members(Cursor *cursor, Buf *text, int depth, json_t *object) {
    SCOPED_POOL(local);
    Buf keys[2] = {buf_new(local), buf_new(local)};
    size_t count = 0;
    if (take(cursor, "}"))
        return true;
    do {
        Buf *key = &keys[count % 2];
        const Buf *before = &keys[++count % 2];
        if (!read_text(cursor, key) ||
            (count > 1 && compare_keys(&before->data, &key->data) >= 0) || !take(cursor, ":") ||
            json_object_set_new(object, key->data, read_value(cursor, text, depth)) != 0)
            return false;
    } while (take(cursor, ","));
    return take(cursor, "}");
}

static json_t *read_value(Cursor *cursor, Buf *text, int depth) {
    if (cursor->at < cursor->end && *cursor->at == '"')
        return read_text(cursor, text) ? json_stringn(text->data, text->size) : NULL;
    const bool is_object = take(cursor, "{");
    if (is_object || take(cursor, "[")) {
        json_t *value = is_object ? json_object() : json_array();
        if (depth < DEEPEST &&
            (is_object ? read_members : read_items)(cursor, text, depth + 1, value))
            return value;
        json_decref(value);
        return NULL;
    }
    return take(cursor, "true")    ? json_true()
           : take(cursor, "false") ? json_false()
           : take(cursor, "null")  ? json_null()
                                   : read_integer(cursor);
}

bool json_read_canonical(Pool *pool, const char *bytes, size_t size, json_t **value, Error *error) {
    SCOPED_POOL(local);
    Cursor cursor = {bytes, bytes + size};
    Buf text = buf_new(local);
    json_t *read = json_own(pool, read_value(&cursor, &text, 0));
    if (cursor.at != cursor.end || !(json_is_object(read) || json_is_array(read)))
        return FAIL(error, "it is not JSON in canonical form");
    *value = read;
    return true;
}
