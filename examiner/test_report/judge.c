#include "examiner/test_report/judge.h"

#include "base/text.h"
#include "examiner/sandbox/paths.h"
#include "examiner/test_report/case_names.h"
#include "examiner/test_report/colours.h"
#include "examiner/test_report/printed_counts.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* Together, within the last lines that a view quotes. */
enum { MESSAGE_LINES = 12, NAMED = 10, LINES_IN_VIEW = 24 };

static const char *absence(const JobEnd *end) {
    switch (end->outcome.report.error) {
    case 0:
        return end->report.size > 0 ? NULL : "$WARRANT_REPORT is empty";
    case ENOENT:
        return "nothing was written to $WARRANT_REPORT";
    case EFBIG:
        return "$WARRANT_REPORT is past the limit of 64 MiB";
    default:
        return "$WARRANT_REPORT is no plain file that can be read";
    }
}

/* No report in UTF-8 starts with a byte order mark of UTF-16, or has a NUL so early. */
static bool is_utf16(const Buf *report) {
    const bool has_mark =
        starts_with(report->data, "\xff\xfe") || starts_with(report->data, "\xfe\xff");
    return has_mark || (report->size >= 2 && memchr(report->data, '\0', 2));
}

/* A min_tests of 1 is the default, and has the default's digest, so it cannot allow more. */
static const char *too_few(Pool *pool, const Check *check, bool is_first_edition,
                           const TestReport *cases) {
    const uint64_t least = check->min_tests == CHECK_ANY_TESTS ? 1 : check->min_tests;
    const char *ran = text_count(pool, cases->passed, "case");
    if (cases->passed < least)
        return pool_printf(pool, "%s ran, and min_tests is %" PRIu64 " (skipped or empty: %zu)",
                           ran, least, cases->skipped);
    if (!is_first_edition && check->min_tests == 1 && cases->skipped > cases->passed)
        return pool_printf(pool,
                           "most cases were skipped: %s ran, and %zu did not. If that is meant, "
                           "give the check \"min_tests: %s\"",
                           ran, cases->skipped,
                           cases->passed > 1 ? pool_printf(pool, "%zu", cases->passed) : "any");
    return NULL;
}

static CasesReader *reader_for(const Check *check, bool is_first_edition) {
    if (check->report == CASES_JUNIT)
        return is_first_edition ? cases_read_junit_first_edition : cases_read_junit;
    return is_first_edition ? cases_read_tap_first_edition : cases_read_tap;
}

/* NULL if the report allows a pass. */
static const char *objection(Pool *pool, const Check *check, bool is_first_edition,
                             const JobEnd *end, TestReport *cases) {
    Error cause;
    if (absence(end))
        return absence(end);
    if (is_utf16(&end->report))
        return "the report is in UTF-16; write it in UTF-8";
    if (!reader_for(check, is_first_edition)(pool, &end->report, cases, &cause))
        return pool_printf(pool, "the report is not whole: %s", cause.text);
    if (cases->failed > 0)
        return pool_printf(pool, "%zu of %s failed", cases->failed,
                           text_count(pool, cases->failed + cases->passed, "case"));
    return too_few(pool, check, is_first_edition, cases);
}

static void judge_output(Pool *pool, const Check *check, JobEnd *end) {
    if (end->outcome.result != RESULT_PASS || check->passes_on_empty)
        return;
    const char *runner = printed_counts_idle_runner(&end->output);
    if (!runner)
        return;
    end->outcome.result = RESULT_FAIL;
    job_io_add_word(&end->output, pool_printf(pool,
                                              "%s ran no test. If the check is meant to pass "
                                              "without any, give it \"passes_on_empty: true\"",
                                              runner));
}

static const char *fit_to_show(Pool *pool, const char *text, const Strings *secrets,
                               TextShape shape) {
    SCOPED_POOL(local);
    Buf blotted = buf_new(local);
    Buf clean = buf_new(pool);
    buf_puts(&blotted, text);
    job_io_blot_out(&blotted, false, secrets);
    text_add_clean(&clean, blotted.data, blotted.size, shape);
    return clean.data;
}

/* Node's and Java's frames come after the cause, and would crowd it out. */
static Strings telling_lines(Pool *pool, const char *message) {
    const Strings all = strings_split(pool, message, '\n');
    Strings lines = {0};
    EACH (line, all)
        if (!starts_with(*line + strspn(*line, " \t"), "at ") && !strstr(*line, "node:"))
            VEC_PUSH(pool, &lines, *line);
    return lines;
}

/* A report names files from the workspace, where the output may have their whole paths. */
static const char *with_short_paths(Pool *pool, const char *text) {
    Buf shorter = buf_new(pool);
    for (const char *found; (found = strstr(text, CELL_WORKSPACE "/")) != NULL;) {
        buf_add(&shorter, text, (size_t)(found - text));
        text = found + strlen(CELL_WORKSPACE "/");
    }
    buf_puts(&shorter, text);
    return shorter.data;
}

/* Whether the runner has printed the lines itself, among the last `room` of its output. */
static bool is_in_view(const Buf *output, const Strings *lines, size_t room) {
    SCOPED_POOL(local);
    size_t start = output->size;
    for (size_t ends = 0; start > 0 && ends <= room; start--)
        ends += output->data[start - 1] == '\n';
    const Buf tail = colours_remove(local, output->data + start, output->size - start);
    const char *seen = with_short_paths(local, tail.data);
    EACH (line, *lines)
        if (!strstr(seen, with_short_paths(local, *line + strspn(*line, " \t"))))
            return false;
    return true;
}

/* The end of the first failure's message, unless a reader would see it twice. */
static Strings lines_to_add(Pool *pool, const Buf *output, const TestReport *cases) {
    const size_t names = cases->failures.count < NAMED ? cases->failures.count : NAMED;
    Strings lines = telling_lines(pool, cases->failures.items[0].message);
    if (lines.count > MESSAGE_LINES) {
        lines.items += lines.count - MESSAGE_LINES;
        lines.count = MESSAGE_LINES;
    }
    /* The names of the failures and the verdict are still to come. */
    return is_in_view(output, &lines, LINES_IN_VIEW - names - 1) ? (Strings){0} : lines;
}

static void tell_failures(Buf *output, const TestReport *cases) {
    SCOPED_POOL(local);
    for (size_t i = 0; i < cases->failures.count && i < NAMED; i++) {
        const FailedCase *failure = &cases->failures.items[i];
        const Strings lines = i == 0 ? lines_to_add(local, output, cases) : (Strings){0};
        job_io_add_word(output, pool_printf(local, "failed: %s", failure->name));
        EACH (line, lines)
            buf_printf(output, "  %s\n", *line);
    }
}

void cases_conclude(Pool *pool, const char *why, const Strings *secrets, TestReport *cases,
                    JobEnd *end) {
    for (size_t i = 0; secrets->count > 0 && i < cases->named.count; i++)
        cases->named.items[i].name =
            fit_to_show(pool, cases->named.items[i].name, secrets, TEXT_ONE_LINE);
    named_settle(pool, cases);
    EACH (failure, cases->failures)
        *failure = (FailedCase){fit_to_show(pool, failure->name, secrets, TEXT_ONE_LINE),
                                fit_to_show(pool, failure->message, secrets, TEXT_LINES)};
    if (why) {
        end->outcome.result = RESULT_FAIL;
        tell_failures(&end->output, cases);
        job_io_add_word(&end->output, fit_to_show(pool, why, secrets, TEXT_ONE_LINE));
    }
}

TestReport cases_judge(Pool *pool, const Check *check, bool is_first_edition,
                       const Strings *secrets, JobEnd *end) {
    TestReport cases = {0};
    if (check->report == CASES_NONE && !is_first_edition)
        judge_output(pool, check, end);
    if (check->report == CASES_NONE || end->outcome.result == RESULT_ERROR)
        return cases;
    const char *why = objection(pool, check, is_first_edition, end, &cases);
    cases_conclude(pool, why, secrets, &cases, end);
    return cases;
}
