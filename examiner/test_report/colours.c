#include "examiner/test_report/colours.h"

#include <ctype.h>

/* The length of the escape at `at`, or 0. Compilers put "erase to the line's end" after each. */
static size_t escape_length(const char *at, const char *end) {
    if (end - at < 3 || at[0] != '\x1b' || at[1] != '[')
        return 0;
    const char *last = at + 2;
    while (last < end && (isdigit((unsigned char)*last) || *last == ';'))
        last++;
    return last < end && (*last == 'm' || *last == 'K') ? (size_t)(last + 1 - at) : 0;
}

Buf colours_remove(Pool *pool, const char *bytes, size_t size) {
    Buf plain = buf_new(pool);
    char *out = buf_reserve(&plain, size);
    for (const char *at = bytes; at < bytes + size;) {
        const size_t length = escape_length(at, bytes + size);
        if (length > 0)
            at += length;
        else
            *out++ = *at++;
    }
    buf_set_size(&plain, (size_t)(out - plain.data));
    return plain;
}
