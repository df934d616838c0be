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
        if (key != keys.items)
            buf_puts(out, ",");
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
        if (i > 0)
            buf_puts(out, ",");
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

/* The rest of this file is a reader that accepts only the canonical form. Parsing with jansson and
 * writing the value again to compare would accept the same texts, but would cost a quarter of an
 * audit's time. Each function returns NULL or false for any other spelling. */
typedef struct {
    const char *at;
    const char *end;
} Cursor;

/* Steps over `text` if it comes next. */
static bool take(Cursor *cursor, const char *text) {
    const size_t length = strlen(text);
    if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, text, length) != 0)
        return false;
    cursor->at += length;
    return true;
}

/* Reads what follows a backslash. It accepts only the escapes that write_string makes, except that
 * of NUL, which no text may hold. */
static bool take_escape(Cursor *cursor, Buf *text) {
    static const char HEX[] = "0123456789abcdef";
    if (cursor->at == cursor->end)
        return false;

    const char *special = memchr(ESCAPE, *cursor->at, sizeof ESCAPE - 1);
    if (special) {
        cursor->at++;
        buf_add(text, &SPECIAL[special - ESCAPE], 1);
        return true;
    }

    for (char byte = 1; byte < 0x20; byte++) {
        /* A character that has a short escape must use it. */
        if (strchr(SPECIAL, byte))
            continue;
        const char spelling[] = {'u', '0', '0', HEX[byte / 16], HEX[byte % 16], '\0'};
        if (take(cursor, spelling)) {
            buf_add(text, &byte, 1);
            return true;
        }
    }
    return false;
}

static bool needs_escape(char byte) {
    return (unsigned char)byte < 0x20 || byte == '"' || byte == '\\';
}

/* Does not check that the text is UTF-8: jansson does, when it is made a string or a key. */
static bool read_text(Cursor *cursor, Buf *text) {
    buf_set_size(text, 0);
    if (!take(cursor, "\""))
        return false;
    for (;;) {
        const char *start = cursor->at;
        const char *at = start;
        while (at < cursor->end && !needs_escape(*at))
            at++;
        buf_add(text, start, (size_t)(at - start));
        cursor->at = at;

        if (take(cursor, "\""))
            return true;
        if (!take(cursor, "\\"))
            return false;
        if (!take_escape(cursor, text))
            return false;
    }
}

static json_t *read_integer(Cursor *cursor) {
    const bool is_negative = take(cursor, "-");
    uint64_t size = 0;

    /* "-0" is not canonical. Any digit after a leading zero is left for the caller to refuse. */
    if (take(cursor, "0"))
        return is_negative ? NULL : json_integer(0);
    while (cursor->at < cursor->end && isdigit((unsigned char)*cursor->at) &&
           size <= JSON_MAX_INTEGER) {
        size = 10 * size + (uint64_t)(*cursor->at - '0');
        cursor->at++;
    }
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
        const Buf *previous = &keys[(count + 1) % 2];
        if (!read_text(cursor, key))
            return false;
        /* Keys must rise strictly, which also rules out a repeated one. */
        if (count > 0 && compare_keys(&previous->data, &key->data) >= 0)
            return false;
        if (!take(cursor, ":"))
            return false;
        if (json_object_set_new(object, key->data, read_value(cursor, text, depth)) != 0)
            return false;
        count++;
    } while (take(cursor, ","));
    return take(cursor, "}");
}

typedef bool ReadContents(Cursor *cursor, Buf *text, int depth, json_t *container);

/* Fills an empty object or array and returns it, or frees it and returns NULL. */
static json_t *read_container(Cursor *cursor, Buf *text, int depth, json_t *container,
                              ReadContents *read_contents) {
    if (depth < DEEPEST && read_contents(cursor, text, depth + 1, container))
        return container;
    json_decref(container);
    return NULL;
}

/* `text` is a buffer that all strings reuse. */
static json_t *read_value(Cursor *cursor, Buf *text, int depth) {
    if (cursor->at < cursor->end && *cursor->at == '"') {
        if (!read_text(cursor, text))
            return NULL;
        return json_stringn(text->data, text->size);
    }
    if (take(cursor, "{"))
        return read_container(cursor, text, depth, json_object(), read_members);
    if (take(cursor, "["))
        return read_container(cursor, text, depth, json_array(), read_items);
    if (take(cursor, "true"))
        return json_true();
    if (take(cursor, "false"))
        return json_false();
    if (take(cursor, "null"))
        return json_null();
    return read_integer(cursor);
}

bool json_read_canonical(Pool *pool, const char *bytes, size_t size, json_t **value, Error *error) {
    SCOPED_POOL(local);
    Cursor cursor = {.at = bytes, .end = bytes + size};
    Buf text = buf_new(local);
    json_t *read = json_own(pool, read_value(&cursor, &text, 0));
    if (cursor.at != cursor.end || !(json_is_object(read) || json_is_array(read)))
        return FAIL(error, "it is not JSON in canonical form");
    *value = read;
    return true;
}
