#include "examiner/test_report/colours.h"

#include <ctype.h>

/* The length of the escape sequence at `at`, or 0. It ends in "m" for a colour, or in "K" for
 * "erase to the end of the line", which compilers put after each colour. */
static size_t escape_length(const char *at, const char *end) {
    if (end - at < 3 || at[0] != '\x1b' || at[1] != '[')
        return 0;
    const char *last = at + 2;
    while (last < end && (isdigit((unsigned char)*last) || *last == ';'))
        last++;
    if (last == end || (*last != 'm' && *last != 'K'))
        return 0;
    return (size_t)(last + 1 - at);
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
