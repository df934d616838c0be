/* A checkpoint. Its signed text ends in a line's end, and saving it on Windows changes nothing. */
#include "ledger/checkpoint.h"
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf text = fuzz_buf(pool, data, size);
    const Buf saved = fuzz_with_crlf(pool, &text);
    SignedNote note;
    SignedNote again;
    Error error;
    const bool is_read = checkpoint_parse(pool, "note", &text, &note, &error);
    INVARIANT(checkpoint_parse(pool, "note", &saved, &again, &error) == is_read);
    if (is_read)
        INVARIANT(fuzz_same(&note.body, &again.body) && note.size > 0 &&
                  note.body.data[note.body.size - 1] == '\n' &&
                  starts_with(note.body.data + (note.body.data[0] == '\n'), note.origin));
    return 0;
}
