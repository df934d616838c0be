/* A file of checkpoints. Each signed text starts with its origin, and CRLF changes nothing. */
#include "ledger/checkpoint.h"
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf text = fuzz_buf(pool, data, size);
    const Buf saved = fuzz_with_crlf(pool, &text);
    SignedNotes note;
    SignedNotes again;
    Error error;
    const bool is_read = checkpoint_parse(pool, "note", &text, &note, &error);
    INVARIANT(checkpoint_parse(pool, "note", &saved, &again, &error) == is_read);
    INVARIANT(!is_read || (note.list.count > 0 && note.list.count == again.list.count));
    for (size_t i = 0; is_read && i < note.list.count; i++) {
        const SignedNote *one = &note.list.items[i];
        INVARIANT(fuzz_same(&one->body, &again.list.items[i].body) && one->size > 0 &&
                  one->size <= note.largest && starts_with(one->body.data, one->origin));
    }
    return 0;
}
