/* A source file, after its name on a line. Edits are in order, lie within a line, change the text
 * and differ from each other. */
#include "extras/mutation/program/edits.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

static void check_edit(const Buf *text, const Edit *edit) {
    INVARIANT(edit->length > 0 && edit->offset + edit->length <= text->size);
    const char *old = text->data + edit->offset;
    INVARIANT(!memchr(old, '\n', edit->length) && !strpbrk(edit->replacement, "\r\n"));
    INVARIANT(strlen(edit->replacement) != edit->length ||
              memcmp(old, edit->replacement, edit->length) != 0);
}

static Buf edited(Pool *pool, const Buf *text, const Edit *edit) {
    const size_t end = edit->offset + edit->length;
    Buf result = fuzz_buf(pool, text->data, edit->offset);
    buf_puts(&result, edit->replacement);
    buf_add(&result, text->data + end, text->size - end);
    return result;
}

static void check_neighbours(const Buf *text, const Edit *earlier, const Edit *later) {
    SCOPED_POOL(local);
    const Buf one = edited(local, text, earlier);
    const Buf other = edited(local, text, later);
    INVARIANT(earlier->offset <= later->offset && !fuzz_same(&one, &other));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const uint8_t *line_end = size ? memchr(data, '\n', size) : NULL;
    if (!line_end)
        return 0;
    const size_t name = (size_t)(line_end - data);
    /* A copy of the exact size, so that the sanitizer sees a read past either end. */
    const Buf text = {.data = pool_copy(pool, line_end + 1, size - name - 1),
                      .size = size - name - 1};
    const Language *language = language_of(pool_copy(pool, data, name), &text);
    if (!language)
        return 0;
    const Edits edits = edits_find(pool, language, &text);
    EACH (edit, edits) {
        check_edit(&text, edit);
        if (edit > edits.items)
            check_neighbours(&text, edit - 1, edit);
    }
    return 0;
}
