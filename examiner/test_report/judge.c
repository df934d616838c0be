#include "examiner/test_report/judge.h"

#include "base/text.h"
#include "examiner/sandbox/paths.h"
#include "examiner/test_report/case_names.h"
#include "examiner/test_report/colours.h"
#include "examiner/test_report/printed_counts.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* A view quotes the last LINES_IN_VIEW lines of the output. The first failure's message and the
 * names of the failures must fit in those together. */
enum { MESSAGE_LINES = 12, MOST_FAILURES_SHOWN = 10, LINES_IN_VIEW = 24 };

static const char *why_report_is_missing(const JobEnd *end) {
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

/* Why too few cases ran, or NULL. */
static const char *find_too_few(Pool *pool, const Check *check, bool is_first_edition,
                                const TestReport *cases) {
    const uint64_t least = check->min_tests == CHECK_ANY_TESTS ? 1 : check->min_tests;
    const char *ran = text_count(pool, cases->passed, "case");
    if (cases->passed < least)
        return pool_printf(pool, "%s ran, and min_tests is %" PRIu64 " (skipped or empty: %zu)",
                           ran, least, cases->skipped);

    /* By default, most cases must run. A check that states "min_tests: 1" has the same digest as
     * one that states nothing, so it must be judged alike. That is why the advice is "any". */
    const bool has_default = check->min_tests == 1;
    if (is_first_edition || !has_default || cases->skipped <= cases->passed)
        return NULL;
    const char *advised = "any";
    if (cases->passed > 1)
        advised = pool_printf(pool, "%zu", cases->passed);
    return pool_printf(pool,
                       "most cases were skipped: %s ran, and %zu did not. If that is meant, "
                       "give the check \"min_tests: %s\"",
                       ran, cases->skipped, advised);
}

static CasesReader *reader_for(const Check *check, bool is_first_edition) {
    if (check->report == CASES_JUNIT)
        return is_first_edition ? cases_read_junit_first_edition : cases_read_junit;
    return is_first_edition ? cases_read_tap_first_edition : cases_read_tap;
}

/* NULL if the report allows a pass. */
static const char *find_objection(Pool *pool, const Check *check, bool is_first_edition,
                                  const JobEnd *end, TestReport *cases) {
    const char *missing = why_report_is_missing(end);
    if (missing)
        return missing;
    if (is_utf16(&end->report))
        return "the report is in UTF-16; write it in UTF-8";

    CasesReader *reader = reader_for(check, is_first_edition);
    Error cause;
    if (!reader(pool, &end->report, cases, &cause))
        return pool_printf(pool, "the report is not whole: %s", cause.text);
    if (cases->failed > 0)
        return pool_printf(pool, "%zu of %s failed", cases->failed,
                           text_count(pool, cases->failed + cases->passed, "case"));
    return find_too_few(pool, check, is_first_edition, cases);
}

/* Fails a check without a report if its runner printed that it ran no test. */
static void judge_output(Pool *pool, const Check *check, JobEnd *end) {
    if (end->outcome.result != RESULT_PASS || check->passes_on_empty)
        return;
    const char *runner = printed_counts_idle_runner(&end->output);
    if (!runner)
        return;
    end->outcome.result = RESULT_FAIL;
    job_io_add_note(&end->output, pool_printf(pool,
                                              "%s ran no test. If the check is meant to pass "
                                              "without any, give it \"passes_on_empty: true\"",
                                              runner));
}

static const char *safe_to_show(Pool *pool, const char *text, const Strings *secrets,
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
static Strings without_stack_frames(Pool *pool, const char *message) {
    const Strings all = strings_split(pool, message, '\n');
    Strings lines = {0};
    EACH (line, all)
        if (!starts_with(*line + strspn(*line, " \t"), "at ") && !strstr(*line, "node:"))
            VEC_PUSH(pool, &lines, *line);
    return lines;
}

/* Makes the paths in a text relative to the workspace. A report has them so, while the output may
 * have them in full. */
static const char *with_short_paths(Pool *pool, const char *text) {
    Buf shorter = buf_new(pool);
    for (;;) {
        const char *found = strstr(text, CELL_WORKSPACE "/");
        if (!found)
            break;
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
    size_t names = cases->failures.count;
    if (names > MOST_FAILURES_SHOWN)
        names = MOST_FAILURES_SHOWN;
    Strings lines = without_stack_frames(pool, cases->failures.items[0].message);
    if (lines.count > MESSAGE_LINES) {
        lines.items += lines.count - MESSAGE_LINES;
        lines.count = MESSAGE_LINES;
    }
    /* The names of the failures and the verdict are still to come. */
    if (is_in_view(output, &lines, LINES_IN_VIEW - names - 1))
        return (Strings){0};
    return lines;
}

static void print_failures(Buf *output, const TestReport *cases) {
    SCOPED_POOL(local);
    for (size_t i = 0; i < cases->failures.count && i < MOST_FAILURES_SHOWN; i++) {
        const FailedCase *failure = &cases->failures.items[i];
        Strings lines = {0};
        if (i == 0)
            lines = lines_to_add(local, output, cases);
        job_io_add_note(output, pool_printf(local, "failed: %s", failure->name));
        EACH (line, lines)
            buf_printf(output, "  %s\n", *line);
    }
}

void cases_conclude(Pool *pool, const char *why, const Strings *secrets, TestReport *cases,
                    JobEnd *end) {
    /* Blot first: two names may become the same, and named_settle must make them distinct. */
    for (size_t i = 0; secrets->count > 0 && i < cases->named.count; i++)
        cases->named.items[i].name =
            safe_to_show(pool, cases->named.items[i].name, secrets, TEXT_ONE_LINE);
    named_settle(pool, cases);
    EACH (failure, cases->failures)
        *failure = (FailedCase){safe_to_show(pool, failure->name, secrets, TEXT_ONE_LINE),
                                safe_to_show(pool, failure->message, secrets, TEXT_LINES)};

    if (why) {
        end->outcome.result = RESULT_FAIL;
        print_failures(&end->output, cases);
        job_io_add_note(&end->output, safe_to_show(pool, why, secrets, TEXT_ONE_LINE));
    }
}

TestReport cases_judge(Pool *pool, const Check *check, bool is_first_edition,
                       const Strings *secrets, JobEnd *end) {
    TestReport cases = {0};
    if (check->report == CASES_NONE && !is_first_edition)
        judge_output(pool, check, end);
    if (check->report == CASES_NONE || end->outcome.result == RESULT_ERROR)
        return cases;
    const char *why = find_objection(pool, check, is_first_edition, end, &cases);
    cases_conclude(pool, why, secrets, &cases, end);
    return cases;
}
