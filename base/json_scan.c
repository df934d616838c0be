#include "base/json_scan.h"

#include <string.h>

enum { MOST_DIGITS = 16 };

/* `start` is the opening quote. Returns the byte after the closing quote, or NULL. */
static const char *skip_string(const char *start, const char *end) {
    const char *quote = start;
    for (;;) {
        quote = memchr(quote + 1, '"', (size_t)(end - quote - 1));
        if (!quote)
            return NULL;
        /* A quote is escaped if an odd number of backslashes precedes it. */
        const char *backslashes = quote;
        while (backslashes[-1] == '\\')
            backslashes--;
        if ((quote - backslashes) % 2 == 0)
            return quote + 1;
    }
}

/* Returns the comma or closing bracket that follows the value at `at`, or NULL. */
static const char *skip_value(const char *at, const char *end) {
    size_t depth = 0;
    while (at && at < end) {
        const bool closes = *at == '}' || *at == ']';
        if (depth == 0 && (closes || *at == ','))
            return at;
        if (*at == '"') {
            at = skip_string(at, end);
            continue;
        }
        if (closes)
            depth--;
        if (*at == '{' || *at == '[')
            depth++;
        at++;
    }
    return NULL;
}

/* What is left of an object or an array starts at its bracket, or at a comma. */
static bool take_separator(JsonSpan *rest, char bracket) {
    if (rest->start == rest->end || (*rest->start != bracket && *rest->start != ','))
        return false;
    rest->start++;
    return true;
}

static bool take_key(JsonSpan *rest, JsonSpan *key) {
    if (!take_separator(rest, '{'))
        return false;
    if (rest->start == rest->end || *rest->start != '"')
        return false;
    const char *colon = skip_string(rest->start, rest->end);
    if (!colon || colon == rest->end || *colon != ':')
        return false;
    *key = (JsonSpan){rest->start + 1, colon - 1};
    rest->start = colon + 1;
    return true;
}

static bool take_value(JsonSpan *rest, JsonSpan *value) {
    const char *end = skip_value(rest->start, rest->end);
    if (!end || end == rest->start)
        return false;
    *value = (JsonSpan){rest->start, end};
    rest->start = end;
    return true;
}

bool json_scan_member(JsonSpan *object, JsonSpan *key, JsonSpan *value) {
    if (!take_key(object, key))
        return false;
    return take_value(object, value);
}

bool json_scan_item(JsonSpan *array, JsonSpan *value) {
    if (!take_separator(array, '['))
        return false;
    return take_value(array, value);
}

JsonSpan json_scan_find(JsonSpan object, const char *key) {
    JsonSpan name;
    JsonSpan skipped;
    while (take_key(&object, &name)) {
        if (json_span_is(name, key))
            return object;
        /* Canonical JSON has its keys in order, so the search can end early. */
        if ((unsigned char)*name.start > (unsigned char)*key)
            break;
        if (!take_value(&object, &skipped))
            break;
    }
    return (JsonSpan){0};
}

bool json_span_is(JsonSpan span, const char *text) {
    const size_t length = strlen(text);
    if (!span.start || (size_t)(span.end - span.start) != length)
        return false;
    return memcmp(span.start, text, length) == 0;
}

bool json_span_text(JsonSpan value, char *text, size_t room) {
    text[0] = '\0';
    if (value.start == value.end || *value.start != '"')
        return false;
    const char *end = skip_string(value.start, value.end);
    if (!end)
        return false;
    const size_t length = (size_t)(end - value.start) - 2;
    if (length >= room)
        return false;
    memcpy(text, value.start + 1, length);
    text[length] = '\0';
    return true;
}

bool json_span_digest(JsonSpan value, Digest *digest) {
    char text[sizeof(Digest)];
    digest->text[0] = '\0';
    if (!json_span_text(value, text, sizeof text))
        return false;
    return digest_parse(text, digest);
}

bool json_span_count(JsonSpan value, uint64_t *count) {
    uint64_t number = 0;
    *count = 0;
    if (value.start == value.end || value.end - value.start > MOST_DIGITS)
        return false;
    for (const char *digit = value.start; digit < value.end; digit++) {
        if (*digit < '0' || *digit > '9')
            return false;
        number = 10 * number + (uint64_t)(*digit - '0');
    }
    *count = number;
    return true;
}
