#include "examiner/runners/cargo_report.h"

#include "base/map.h"
#include "base/text.h"
#include "examiner/runners/logged_report.h"
#include "examiner/test_report/tally.h"

#include <string.h>

enum { FAILED_STATUS = 101 };

typedef struct {
    const char *name;
    uint64_t line; /* of a documentation test */
    CaseOutcome outcome;
    bool lacks_result; /* its line does not say "ok", "ignored" or "FAILED" */
    Buf output;
} Test;

typedef struct {
    Pool *pool;
    Tally tally;
    RunnerReport *report;
    const char *crate;  /* whose tests are running, or NULL */
    const char *prefix; /* of the names of the crate's tests */
    bool is_documentation;
    bool has_failed; /* some test of the crate has failed */
    size_t batches;  /* a batch goes from "running N tests" to "test result:" */
    bool is_in_batch;
    bool is_in_failures; /* the part of a batch that quotes its failed tests */
    uint64_t announced;  /* the N of the batch's first line */
    VEC(Test *) tests;
    Map by_title;
    Test *quoted; /* the failed test whose output is being read, or NULL */
} Reader;

static void cut_ending(char *text, const char *ending) {
    const size_t length = strlen(text);
    if (length > strlen(ending) && same(text + length - strlen(ending), ending))
        text[length - strlen(ending)] = '\0';
}

/* libtest-mimic pads each title to the longest, so one new test would rename all the others. */
static char *without_padding(Pool *pool, const char *title, size_t length) {
    SCOPED_POOL(local);
    const Strings words = strings_split(local, pool_copy(local, title, length), ' ');
    return pool_printf(pool, "%s", strings_join(local, &words, " "));
}

/* Reads "test TITLE ... RESULT". A child process of a test may write in the middle of that line.
 * The list of failures at the end of the batch then tells whether the test has failed. */
static void read_test(Reader *reader, const char *line) {
    const char *start = strstr(line, "test ");
    if (!start)
        return;
    start += strlen("test ");
    const char *dots = strstr(start, " ... ");
    if (!dots)
        return;

    char *title = without_padding(reader->pool, start, (size_t)(dots - start));
    cut_ending(title, " - should panic");
    cut_ending(title, " - compile fail");
    cut_ending(title, " - compile");
    if (map_get(&reader->by_title, title))
        return;
    Test *test = POOL_NEW(reader->pool, Test);
    test->output = buf_new(reader->pool);
    const char *result = dots + strlen(" ... ");
    if (starts_with(result, "ignored"))
        test->outcome = CASE_SKIPPED;
    else if (starts_with(result, "FAILED"))
        test->outcome = CASE_FAILED;
    else if (!starts_with(result, "ok"))
        test->lacks_result = true;
    /* A documentation test's title ends in its line number. That is left out of the name, because
     * it changes with every edit above the test. */
    const char *number = strstr(title, " (line ");
    const char *rest = NULL;
    if (!number || !text_number(number + strlen(" (line "), UINT32_MAX, &test->line, &rest))
        number = title + strlen(title);
    test->name = pool_printf(reader->pool, "%s%.*s", reader->prefix, (int)(number - title), title);
    map_put(reader->pool, &reader->by_title, title, test);
    VEC_PUSH(reader->pool, &reader->tests, test);
}

/* "---- TITLE stdout ----" starts a test's output. The titles are listed again at the end. */
static void read_failure(Reader *reader, const char *line) {
    SCOPED_POOL(local);
    const char *heading = logged_after(line, "---- ");
    const char *listed = logged_after(line, "    ");
    Test *failed = listed ? map_get(&reader->by_title, listed) : NULL;
    if (failed) {
        failed->outcome = CASE_FAILED;
    } else if (heading) {
        char *title = pool_printf(local, "%s", heading);
        cut_ending(title, " stdout ----");
        reader->quoted = map_get(&reader->by_title, title);
    } else if (same(line, "failures:")) {
        reader->quoted = NULL;
    } else if (reader->quoted) {
        buf_printf(&reader->quoted->output, "%s\n", line);
    }
}

static int compare_lines(const void *left, const void *right) {
    const uint64_t first = (*(Test *const *)left)->line;
    const uint64_t second = (*(Test *const *)right)->line;
    return (first > second) - (first < second);
}

static void add_case(Reader *reader, CaseOutcome outcome, const char *name, const char *message) {
    tally_note(&reader->tally, message, strlen(message));
    tally_add(&reader->tally, outcome, name);
    reader->has_failed |= outcome == CASE_FAILED;
}

/* Adds the batch's tests to the report. `objection` says why the batch is not whole, or is NULL. */
static void end_batch(Reader *reader, const char *objection) {
    /* Examples of one item have one name, and are numbered in this order. */
    VEC_SORT(&reader->tests, compare_lines);
    EACH (item, reader->tests) {
        const Test *test = *item;
        const bool is_unknown = objection && test->lacks_result;
        add_case(reader, is_unknown ? CASE_FAILED : test->outcome, test->name, test->output.data);
    }
    if (objection)
        add_case(reader, CASE_FAILED, reader->crate, objection);
    reader->tests.count = 0;
    reader->by_title = (Map){0};
    reader->quoted = NULL;
    reader->is_in_batch = reader->is_in_failures = false;
}

/* Moves `text` past its next number. */
static bool take_count(const char **text, uint64_t *count) {
    const char *digits = *text + strcspn(*text, "0123456789");
    return text_number(digits, UINT32_MAX, count, text);
}

/* Reads "ok. 3 passed; 0 failed; 1 ignored; 0 measured; ...". */
static void read_summary(Reader *reader, const char *text) {
    uint64_t passed = 0;
    uint64_t failed = 0;
    uint64_t ignored = 0;
    if (!take_count(&text, &passed))
        return;
    if (!take_count(&text, &failed))
        return;
    if (!take_count(&text, &ignored))
        return;
    /* A summary with another total belongs to some program that a test has started. */
    if (passed + failed + ignored != reader->announced)
        return;

    uint64_t named_failed = 0;
    uint64_t named_ignored = 0;
    EACH (test, reader->tests) {
        named_failed += (*test)->outcome == CASE_FAILED;
        named_ignored += (*test)->outcome == CASE_SKIPPED;
    }
    const bool agrees = reader->tests.count >= reader->announced && named_failed >= failed &&
                        named_ignored >= ignored;
    end_batch(reader, agrees ? NULL : "its summary counts tests that it has not named");
}

static void end_crate(Reader *reader) {
    if (reader->is_in_batch)
        end_batch(reader, "its process was ended before all of its tests had run");
    reader->crate = NULL;
}

static void start_crate(Reader *reader, const char *crate, bool is_documentation) {
    end_crate(reader);
    reader->crate = crate;
    reader->is_documentation = is_documentation;
    reader->prefix = pool_printf(reader->pool, "%s%s", crate, is_documentation ? ": " : "::");
    reader->batches = 0;
    reader->has_failed = false;
}

/* Reads the exit status of a test program. A program that printed no batch has a harness of its
 * own, and counts as one case. */
static void read_status(Reader *reader, const char *text) {
    uint64_t status = 0;
    if (!text_number(text, UINT8_MAX, &status, &text))
        status = UINT8_MAX;
    const bool is_explained = status == 0 || (status == FAILED_STATUS && reader->has_failed);
    if (reader->batches == 0)
        add_case(reader, status == 0 ? CASE_PASSED : CASE_FAILED, reader->crate, "");
    else if (!is_explained && !reader->is_in_batch)
        reader->report->has_other_fault = true;
    end_crate(reader);
}

static void read_mark(Reader *reader, const char *mark) {
    const char *start = logged_after(mark, "start ");
    const char *status = logged_after(mark, "status ");
    const char *unbuilt = logged_after(mark, "unbuilt ");
    if (start && strchr(start, ' ')) {
        start_crate(reader, strchr(start, ' ') + 1, false);
    } else if (status && reader->crate) {
        read_status(reader, status);
    } else if (unbuilt) {
        add_case(reader, CASE_FAILED, unbuilt, "it does not build");
        reader->report->did_not_build = true;
    }
}

static void read_batch_line(Reader *reader, const char *line) {
    const char *summary = logged_after(line, "test result: ");
    if (summary)
        read_summary(reader, summary);
    else if (reader->is_in_failures)
        read_failure(reader, line);
    else if (same(line, "failures:"))
        reader->is_in_failures = true;
    else
        read_test(reader, line);
}

static void read_line(Reader *reader, const char *line) {
    const char *mark = logged_after(line, LOGGED_MARK);
    const char *documented = logged_after(line, "   Doc-tests ");
    const char *count = logged_after(line, "running ");
    const bool is_in_program = reader->crate && !reader->is_documentation;
    if (mark) {
        read_mark(reader, mark);
    } else if (documented && !is_in_program) {
        start_crate(reader, pool_printf(reader->pool, "doc %s", documented), true);
    } else if (reader->is_in_batch) {
        read_batch_line(reader, line);
    } else if (reader->crate && count &&
               text_number(count, UINT32_MAX, &reader->announced, &count)) {
        reader->is_in_batch = same(count, " test") || same(count, " tests");
        reader->batches += reader->is_in_batch;
    } else if (starts_with(line, "error: doctest failed") && reader->crate && !reader->has_failed) {
        add_case(reader, CASE_FAILED, reader->crate, line);
    }
}

bool cargo_read_report(Pool *pool, const RunnerEnd *end, RunnerReport *report, Error *error) {
    SCOPED_POOL(local);
    *report = (RunnerReport){.has_other_fault = end->status != 0 && end->status != FAILED_STATUS};
    Reader reader = {
        .pool = local, .tally = tally_new(pool, local, &report->cases), .report = report};
    Strings lines;
    const bool is_whole = logged_lines(local, end->report, &lines, error);
    EACH (line, lines)
        read_line(&reader, *line);
    end_crate(&reader);
    return is_whole;
}
