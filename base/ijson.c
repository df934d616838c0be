#include "base/ijson.h"

#include <string.h>

enum { MOST_SAFE_DIGITS = 18 }; /* that always fit in 64 bits */

static const char HEX[] = "0123456789abcdef";

/* The length of the JSON string that `text` starts with, including its quotes. */
static size_t string_length(const char *text) {
    size_t at = 1;
    while (text[at] != '\0' && text[at] != '"') {
        if (text[at] == '\\' && text[at + 1] != '\0')
            at++;
        at++;
    }
    if (text[at] == '"')
        at++;
    return at;
}

/* Appends ".0" to each long integer. jansson refuses a whole text for one integer beyond 64 bits,
 * though that is valid JSON, and our caller must be able to reject only the member that holds
 * it. */
static Buf long_integers_as_reals(Pool *pool, const char *text) {
    Buf softened = buf_new(pool);
    while (*text != '\0') {
        const size_t sign = *text == '-';
        const size_t digits = strspn(text + sign, "0123456789");
        size_t length = 1;
        if (*text == '"')
            length = string_length(text);
        else if (digits > 0)
            length = strspn(text, "0123456789+-.eE");
        buf_add(&softened, text, length);
        if (digits > MOST_SAFE_DIGITS && length == sign + digits)
            buf_puts(&softened, ".0");
        text += length;
    }
    return softened;
}

static const char *explain(const json_error_t *fault) {
    switch (json_error_code(fault)) {
    case json_error_duplicate_key:
        return "an object has the same member twice";
    case json_error_invalid_utf8:
        return "it is not UTF-8";
    case json_error_stack_overflow:
        return "it is nested too deeply";
    case json_error_end_of_input_expected:
        return "something follows its JSON value";
    default:
        return "it is not I-JSON";
    }
}

bool ijson_parse(Pool *pool, const char *bytes, size_t size, json_t **value, Error *error) {
    SCOPED_POOL(local);
    if (memchr(bytes, '\0', size))
        return FAIL(error, "it holds a NUL byte");
    const Buf text = long_integers_as_reals(local, pool_copy(local, bytes, size));
    json_error_t fault;
    json_t *read = json_loadb(text.data, text.size,
                              JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &fault);
    if (!read)
        return FAIL(error, "%s (line %d)", explain(&fault), fault.line);
    *value = json_own(pool, read);
    return true;
}

const char *ijson_word(const json_t *value) {
    const char *text = json_string_value(value);
    if (!text || strlen(text) != json_string_length(value))
        return "";
    return text;
}

const char *ijson_member(const json_t *object, const char *key) {
    return ijson_word(json_object_get(object, key));
}

static bool is_hex_of_size(const char *text, size_t size) {
    return strspn(text, HEX) == 2 * size && text[2 * size] == '\0';
}

bool ijson_is_hash(const char *text) {
    return is_hex_of_size(text, HASH_SIZE);
}

static int digit_value(char digit) {
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

bool ijson_unhex(const char *text, unsigned char *bytes, size_t size) {
    if (!is_hex_of_size(text, size))
        return false;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(digit_value(text[2 * i]) << 4 | digit_value(text[2 * i + 1]));
    return true;
}
