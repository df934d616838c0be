/* An outcome file. Its canonical form reads back as itself, and none is accepted without a key. */
#include "base/ijson.h"
#include "extras/outcomes/program/json_fractions.h"
#include "extras/outcomes/program/outcome_read.h"
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf bytes = fuzz_buf(pool, data, size);
    json_t *value = NULL;
    OutcomeFile file;
    Error error;
    INVARIANT(!outcome_file_read(pool, fuzz_file(pool, "outcome", &bytes), NULL, 0, &file, &error));
    INVARIANT(error.is_no);
    if (!ijson_parse(pool, bytes.data, bytes.size, &value, &error))
        return 0;
    const Buf first = json_fractions_canonical(pool, value);
    INVARIANT(ijson_parse(pool, first.data, first.size, &value, &error));
    const Buf second = json_fractions_canonical(pool, value);
    INVARIANT(fuzz_same(&first, &second));
    return 0;
}
