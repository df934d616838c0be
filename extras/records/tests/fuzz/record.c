/* A portable record. What cannot be loaded is an error, and every finding is one clean line. */
#include "extras/records/program/record.h"
#include "base/text.h"
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf record = fuzz_buf(pool, data, size);
    Problems problems = {.pool = pool, .subject = "record"};
    json_t *envelope = NULL;
    Error error;
    record_check(record.data, record.size, NULL, NULL, &problems);
    INVARIANT(problems.errors > 0 ||
              record_load(pool, record.data, record.size, &envelope, &error));
    INVARIANT(problems.errors + problems.warnings == problems.list.count);
    EACH (problem, problems.list)
        INVARIANT(same(problem->message, text_clean(pool, problem->message)));
    return 0;
}
