#include "base/text.h"

#include <ctype.h>
#include <openssl/asn1.h>
#include <stdlib.h>
#include <string.h>

enum { EXCERPT_HEAD = 8 * 1024, EXCERPT_TAIL = 24 * 1024, LONGEST_COMPARED = 64 };

size_t text_decode(const char *bytes, size_t size, uint32_t *character) {
    unsigned long value = 0;
    const int length = UTF8_getc((const unsigned char *)bytes, size < 4 ? (int)size : 4, &value);
    const bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
    if (length <= 0 || value > 0x10ffff || is_surrogate)
        return 0;
    *character = (uint32_t)value;
    return (size_t)length;
}

size_t text_valid_length(const char *bytes, size_t size) {
    size_t at = 0;
    while (at < size) {
        uint32_t character = 0;
        const size_t length = text_decode(bytes + at, size - at, &character);
        if (length == 0 || character == 0)
            break;
        at += length;
    }
    return at;
}

static bool is_control(uint32_t character) {
    /* First and last, in ascending order. */
    static const uint32_t RANGES[][2] = {
        {0, 0x1f},        /* C0 controls */
        {0x7f, 0x9f},     /* DEL and C1 controls */
        {0x61c, 0x61c},   /* Arabic letter mark */
        {0x200e, 0x200f}, /* direction marks */
        {0x2028, 0x202e}, /* line and paragraph separators, direction embeddings and overrides */
        {0x2066, 0x2069}, /* direction isolates */
        {0xfffe, 0xffff}, /* not characters */
    };
    for (size_t i = 0; i < LENGTH(RANGES) && character >= RANGES[i][0]; i++)
        if (character <= RANGES[i][1])
            return true;
    return false;
}

void text_add_clean(Buf *out, const char *bytes, size_t size, TextShape shape) {
    for (size_t at = 0; at < size;) {
        const bool is_crlf = bytes[at] == '\r' && at + 1 < size && bytes[at + 1] == '\n';
        if (shape == TEXT_LINES && is_crlf)
            at++;

        uint32_t character = 0;
        const size_t length = text_decode(bytes + at, size - at, &character);
        const bool is_layout = shape == TEXT_LINES && (character == '\n' || character == '\t');
        if (length > 0 && (is_layout || !is_control(character)))
            buf_add(out, bytes + at, length);
        else if (length > 1)
            buf_printf(out, "\\u%04x", character);
        else
            buf_printf(out, "\\x%02x", (unsigned char)bytes[at]);
        at += length ? length : 1;
    }
}

const char *text_clean(Pool *pool, const char *text) {
    Buf clean = buf_new(pool);
    text_add_clean(&clean, text, strlen(text), TEXT_ONE_LINE);
    return clean.data;
}

const char *text_excerpt(Pool *pool, const char *bytes, size_t size) {
    Buf excerpt = buf_new(pool);
    if (size <= EXCERPT_HEAD + EXCERPT_TAIL) {
        text_add_clean(&excerpt, bytes, size, TEXT_LINES);
        return excerpt.data;
    }
    text_add_clean(&excerpt, bytes, EXCERPT_HEAD, TEXT_LINES);
    buf_printf(&excerpt, "\n[... %zu bytes left out ...]\n", size - EXCERPT_HEAD - EXCERPT_TAIL);
    text_add_clean(&excerpt, bytes + size - EXCERPT_TAIL, EXCERPT_TAIL, TEXT_LINES);
    return excerpt.data;
}

const char *text_percent_encode(Pool *pool, const char *name) {
    Buf encoded = buf_new(pool);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at < 0x20 || *at > 0x7e || *at == '%')
            buf_printf(&encoded, "%%%02X", *at);
        else
            buf_add(&encoded, at, 1);
    return encoded.data;
}

const char *text_percent_decode(Pool *pool, const char *encoded) {
    Buf name = buf_new(pool);
    for (const char *at = encoded; *at; at++) {
        char byte = *at;
        if (byte == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            byte = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        buf_add(&name, &byte, 1);
    }
    return name.data;
}

const char *text_shell_quote(Pool *pool, const char *word) {
    bool is_plain = *word != '\0';
    Buf quoted = buf_new(pool);
    for (const char *at = word; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("_-+./:,@%=", *at))
            is_plain = false;
        if (*at == '\'')
            buf_puts(&quoted, "'\\''");
        else
            buf_add(&quoted, at, 1);
    }
    return is_plain ? word : pool_printf(pool, "'%s'", quoted.data);
}

static size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

/* Levenshtein's distance, ignoring case. Only one row of the table is kept. */
static size_t edit_distance(const char *left, const char *right) {
    const size_t rows = strnlen(left, LONGEST_COMPARED);
    const size_t columns = strnlen(right, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1] = {0};
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < rows; i++) {
        size_t diagonal = row[0];
        row[0]++;
        for (size_t j = 0; j < columns; j++) {
            const bool differ = tolower((unsigned char)left[i]) != tolower((unsigned char)right[j]);
            const size_t best = smaller(diagonal + differ, smaller(row[j], row[j + 1]) + 1);
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    return row[columns];
}

const char *text_nearest(const char *word, const Strings *choices) {
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    EACH (choice, *choices) {
        const size_t distance = edit_distance(word, *choice);
        if (distance < least) {
            least = distance;
            nearest = *choice;
        }
    }
    return nearest;
}

const char *text_count(Pool *pool, size_t count, const char *noun) {
    return pool_printf(pool, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

bool text_number(const char *text, uint64_t most, uint64_t *number, const char **rest) {
    uint64_t value = 0;
    const char *at = text;
    for (; isdigit((unsigned char)*at); at++) {
        if (__builtin_mul_overflow(value, 10, &value))
            return false;
        if (__builtin_add_overflow(value, *at - '0', &value))
            return false;
        if (value > most)
            return false;
    }
    if (at == text)
        return false;
    *number = value;
    *rest = at;
    return true;
}

const char *text_list(Pool *pool, const Strings *items) {
    enum { MOST_LISTED = 12 };
    if (items->count <= MOST_LISTED + 1)
        return strings_join(pool, items, ", ");
    const Strings first = {.items = items->items, .count = MOST_LISTED};
    return pool_printf(pool, "%s and %zu more", strings_join(pool, &first, ", "),
                       items->count - MOST_LISTED);
}

const char *text_flatten(Pool *pool, const char *text) {
    char *spaced = pool_printf(pool, "%s", text);
    for (char *at = spaced; *at; at++)
        if (isspace((unsigned char)*at))
            *at = ' ';
    const Strings words = strings_split(pool, spaced, ' ');
    return strings_join(pool, &words, " ");
}
