#include "extras/contracts/lib/format/value.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SHOWN = 160 };

Truth truth_of(bool fact) {
    return fact ? TRUTH_YES : TRUTH_NO;
}

Truth truth_not(Truth truth) {
    if (truth == TRUTH_UNKNOWN)
        return TRUTH_UNKNOWN;
    return truth_of(truth == TRUTH_NO);
}

Truth truth_and(Truth left, Truth right) {
    return left < right ? left : right;
}

Truth truth_or(Truth left, Truth right) {
    return left > right ? left : right;
}

json_t *value_parse_number(const char *text) {
    char *end = NULL;
    if (text[0] == '\0' || text[strspn(text, "+-.0123456789eE")] != '\0')
        return NULL;
    errno = 0;
    const long long whole = strtoll(text, &end, 10);
    if (*end == '\0' && errno == 0)
        return json_build("I", (json_int_t)whole);
    errno = 0;
    const double real = strtod(text, &end);
    if (*end != '\0' || errno != 0)
        return NULL;
    return json_build("f", real);
}

static json_t *scalar_from_yaml(const Node *node) {
    if (node->is_quoted)
        return json_build("s", node->text);
    if (!strcasecmp(node->text, "true") || !strcasecmp(node->text, "false"))
        return json_boolean(!strcasecmp(node->text, "true"));
    json_t *number = value_parse_number(node->text);
    return number ? number : json_build("s", node->text);
}

json_t *value_from_yaml(const Node *node) {
    if (node->kind == NODE_NULL)
        return json_null();
    if (node->kind == NODE_TEXT)
        return scalar_from_yaml(node);
    json_t *value = node->kind == NODE_MAP ? json_build("{}") : json_build("[]");
    EACH (item, node->children)
        if (item->key)
            json_put(value, item->key->text, value_from_yaml(item->value));
        else
            json_push(value, value_from_yaml(item->value));
    return value;
}

/* A double would round integers past 2^53. */
static long double worth(const json_t *number) {
    return json_is_integer(number) ? (long double)json_integer_value(number)
                                   : (long double)json_real_value(number);
}

int value_compare_numbers(const json_t *left, const json_t *right) {
    return (worth(left) > worth(right)) - (worth(left) < worth(right));
}

static bool members_equal(json_t *left, json_t *right) {
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (left, key, member) {
        if (!value_equal(member, json_object_get(right, key)))
            return false;
    }
    return true;
}

static bool items_equal(json_t *left, json_t *right) {
    for (size_t i = 0; i < json_array_size(left); i++)
        if (!value_equal(json_array_get(left, i), json_array_get(right, i)))
            return false;
    return true;
}

bool value_equal(json_t *left, json_t *right) {
    if (json_is_number(left) && json_is_number(right))
        return value_compare_numbers(left, right) == 0;
    if (json_is_object(left) && json_is_object(right))
        return json_object_size(left) == json_object_size(right) && members_equal(left, right);
    if (json_is_array(left) && json_is_array(right))
        return json_array_size(left) == json_array_size(right) && items_equal(left, right);
    return json_equal(left, right);
}

bool value_is_among(json_t *value, json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (value_equal(value, json_array_get(array, i)))
            return true;
    return false;
}

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

bool value_length(const json_t *value, size_t *length) {
    const char *text = json_string_value(value);
    const size_t size = json_string_length(value);
    *length = json_array_size(value) + json_object_size(value);
    for (size_t at = 0; text && at < size; at++)
        *length += !continues_character(text[at]);
    return text || json_is_array(value) || json_is_object(value);
}

const char *value_clip(Pool *pool, const char *text) {
    Buf clipped = buf_new(pool);
    size_t size = strnlen(text, LONGEST_SHOWN);
    while (size > 0 && continues_character(text[size]))
        size--;
    text_add_clean(&clipped, text, size, TEXT_ONE_LINE);
    if (text[size] != '\0')
        buf_puts(&clipped, "...");
    return clipped.data;
}
