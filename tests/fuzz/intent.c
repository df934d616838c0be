/* intent.md: its promises are well formed, and do not depend on the editor that saved it. */
#include "policy/intent/intent.h"
#include "base/common_types.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

#define NAME "intent.md"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Anything else could not go into JSON, or into a row of a table. */
static bool is_one_line(const char *text) {
    return text_valid_length(text, strlen(text)) == strlen(text) && !strpbrk(text, "\r\n");
}

static void check_promises(const Intent *intent) {
    size_t lines = 1;
    for (size_t at = 0; at < intent->text.size; at++)
        lines += intent->text.data[at] == '\n';
    INVARIANT(intent->promises.count > 0);
    EACH (promise, intent->promises) {
        INVARIANT(is_identifier(promise->id) && intent_find(intent, promise->id) == promise);
        INVARIANT(promise->text[0] && is_one_line(promise->text) && is_one_line(promise->section));
        INVARIANT(promise->line >= 1 && promise->line <= lines);
        INVARIANT(promise == intent->promises.items || promise[-1].line <= promise->line);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf text = fuzz_buf(pool, data, size);
    const Buf crlf = fuzz_with_crlf(pool, &text);
    Buf windows = buf_new(pool);
    buf_puts(&windows, starts_with(text.data, BYTE_ORDER_MARK) ? "" : BYTE_ORDER_MARK);
    buf_add(&windows, crlf.data, crlf.size);

    Intent intent;
    Intent twin;
    Error error;
    Error twin_error;
    const bool accepted = intent_parse(pool, NAME, &text, &intent, &error);
    INVARIANT(intent_parse(pool, NAME, &windows, &twin, &twin_error) == accepted);
    if (!accepted) {
        INVARIANT(fuzz_names_line(&error, NAME) && same(error.text, twin_error.text));
        return 0;
    }
    check_promises(&intent);
    INVARIANT(digest_equal(&intent.digest, &twin.digest));
    INVARIANT(intent.promises.count == twin.promises.count);
    return 0;
}
