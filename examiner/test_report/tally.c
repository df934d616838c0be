#include "examiner/test_report/tally.h"

#include "base/text.h"
#include "examiner/test_report/case_names.h"

#include <ctype.h>
#include <string.h>

Tally tally_new(Pool *pool, Pool *local, TestReport *cases) {
    *cases = (TestReport){0};
    return (Tally){.pool = pool, .cases = cases, .message = buf_new(local)};
}

void tally_note(Tally *tally, const char *text, size_t size) {
    const size_t kept = 2 * CASES_LONGEST_MESSAGE;
    const size_t dropped = size > kept ? size - kept : 0;
    Buf *message = &tally->message;
    buf_add(message, text + dropped, size - dropped);
    /* The message may grow to twice what is kept, so that its end is moved only now and then. */
    if (message->size > 2 * kept) {
        memmove(message->data, message->data + message->size - kept, kept);
        buf_set_size(message, kept);
    }
}

static bool is_continuation_byte(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* Copies the end of the message, where the cause of a failure usually is. The copy has no blanks at
 * either end, and starts at a whole character. */
static void copy_end(char *copy, const Buf *message) {
    const char *text = message->data;
    size_t end = message->size;
    while (end > 0 && isspace((unsigned char)text[end - 1]))
        end--;
    size_t start = end > CASES_LONGEST_MESSAGE ? end - CASES_LONGEST_MESSAGE : 0;
    while (start < end &&
           (isspace((unsigned char)text[start]) || is_continuation_byte(text[start])))
        start++;

    memcpy(copy, text + start, end - start);
    copy[end - start] = '\0';
}

static void add_failure(Tally *tally, const char *name) {
    char **space = &tally->failure_texts[tally->cases->failures.count];
    if (!*space)
        *space = pool_alloc(tally->pool, CASES_LONGEST_NAME + CASES_LONGEST_MESSAGE + 2, 1);
    char *end = mempcpy(*space, name, text_valid_length(name, strnlen(name, CASES_LONGEST_NAME)));
    *end = '\0';
    copy_end(end + 1, &tally->message);
    VEC_PUSH(tally->pool, &tally->cases->failures,
             (FailedCase){.name = *space, .message = end + 1});
}

void tally_add(Tally *tally, CaseOutcome outcome, const char *name) {
    TestReport *cases = tally->cases;
    cases->passed += outcome == CASE_PASSED;
    cases->skipped += outcome == CASE_SKIPPED;
    cases->failed += outcome == CASE_FAILED;
    if (!*name)
        name = "(no name)";
    named_add(tally->pool, cases, outcome, name);
    if (outcome == CASE_FAILED && cases->failures.count < CASES_MOST_NAMED)
        add_failure(tally, name);
    buf_set_size(&tally->message, 0);
}

bool tally_allows(uint64_t character) {
    if (character < ' ')
        return character == '\t' || character == '\n' || character == '\r';
    return character != 0xfffe && character != 0xffff;
}

void tally_mend(char *mended, const char *bytes, size_t size) {
    memcpy(mended, bytes, size);
    for (size_t at = 0; at < size;) {
        uint32_t character = (unsigned char)bytes[at];
        size_t length = 1;
        if (character >= 0x80)
            length = text_decode(bytes + at, size - at, &character);
        if (length > 0 && tally_allows(character))
            at += length;
        else
            mended[at++] = '?';
    }
}

bool tally_names_script(const char *name) {
    static const char *const ENDINGS[] = {".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < LENGTH(ENDINGS); i++)
        if (same(ending, ENDINGS[i]))
            return name[0] == '/' || !strchr(name, ' ');
    return false;
}
