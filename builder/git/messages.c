#include "builder/git/messages.h"

#include "base/text.h"

enum { MOST_LISTED = 10 };

void notes_add(Pool *pool, Strings *notes, const char *format, ...) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    VEC_PUSH(pool, notes, text_clean(pool, text.data));
}

const char *notes_list(Pool *pool, const Strings *names) {
    if (names->count <= MOST_LISTED)
        return strings_join(pool, names, ", ");
    const Strings first = {.items = names->items, .count = MOST_LISTED};
    return pool_printf(pool, "%s and %zu more", strings_join(pool, &first, ", "),
                       names->count - MOST_LISTED);
}
