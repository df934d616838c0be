/* Reports of test cases: what is kept of them is bounded text, whatever ends their lines. */
#include "base/text.h"
#include "examiner/test_report/printed_counts.h"
#include "examiner/test_report/test_report.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

static bool is_text(const char *text, size_t longest) {
    return strlen(text) <= longest && text_valid_length(text, strlen(text)) == strlen(text);
}

static void check_reader(__typeof__(cases_read_tap) *reader, const Buf *bytes) {
    SCOPED_POOL(pool);
    const Buf crlf = fuzz_with_crlf(pool, bytes);
    TestReport cases;
    TestReport twin;
    Error error;
    const bool is_whole = reader(pool, bytes, &cases, &error);
    INVARIANT(is_whole || (error.text[0] && is_text(error.text, ERROR_TEXT_SIZE)));
    INVARIANT(cases.failures.count ==
              (cases.failed < CASES_MOST_NAMED ? cases.failed : CASES_MOST_NAMED));
    EACH (failure, cases.failures) {
        INVARIANT(failure->name[0] && is_text(failure->name, CASES_LONGEST_NAME));
        INVARIANT(is_text(failure->message, CASES_LONGEST_MESSAGE));
    }
    INVARIANT(reader(pool, &crlf, &twin, &error) == is_whole);
    INVARIANT(cases.passed == twin.passed && cases.failed == twin.failed &&
              cases.skipped == twin.skipped);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf bytes = fuzz_buf(pool, data, size);
    check_reader(cases_read_junit, &bytes);
    check_reader(cases_read_tap, &bytes);
    const char *runner = printed_counts_idle_runner(&bytes);
    INVARIANT(!runner || *runner);
    return 0;
}
