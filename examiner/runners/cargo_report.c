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
    bool is_unsure; /* its line has no result */
    Buf said;
} Test;

typedef struct {
    Pool *pool;
    Tally tally;
    RunnerReport *report;
    const char *crate;  /* whose tests are running, or NULL */
    const char *prefix; /* of their names */
    bool is_documentation;
    bool has_failed; /* any of them */
    size_t batches;  /* a batch goes from "running N tests" to "test result:" */
    bool is_in_batch;
    bool is_in_failures; /* the part of a batch that quotes its failed tests */
    uint64_t announced;
    VEC(Test *) tests;
    Map by_title;
    Test *quoted;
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

/* A child process of a test may write in the middle of the line. Then the end of the batch tells
 * whether the test has failed. */
static void read_test(Reader *reader, const char *line) {
    const char *start = strstr(line, "test ");
    const char *dots = start ? strstr(start + strlen("test "), " ... ") : NULL;
    if (!dots)
        return;
    start += strlen("test ");
    char *title = without_padding(reader->pool, start, (size_t)(dots - start));
    cut_ending(title, " - should panic");
    cut_ending(title, " - compile fail");
    cut_ending(title, " - compile");
    if (map_get(&reader->by_title, title))
        return;
    Test *test = POOL_NEW(reader->pool, Test);
    test->said = buf_new(reader->pool);
    const char *result = dots + strlen(" ... ");
    if (starts_with(result, "ignored"))
        test->outcome = CASE_SKIPPED;
    else if (starts_with(result, "FAILED"))
        test->outcome = CASE_FAILED;
    else if (!starts_with(result, "ok"))
        test->is_unsure = true;
    /* A line's number changes with every edit above it. */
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
        buf_printf(&reader->quoted->said, "%s\n", line);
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

/* `objection` is NULL if the batch is whole. */
static void end_batch(Reader *reader, const char *objection) {
    /* Examples of one item have one name, and are numbered in this order. */
    VEC_SORT(&reader->tests, compare_lines);
    EACH (item, reader->tests) {
        const Test *test = *item;
        const bool is_unknown = objection && test->is_unsure;
        add_case(reader, is_unknown ? CASE_FAILED : test->outcome, test->name, test->said.data);
    }
    if (objection)
        add_case(reader, CASE_FAILED, reader->crate, objection);
    reader->tests.count = 0;
    reader->by_title = (Map){0};
    reader->quoted = NULL;
    reader->is_in_batch = reader->is_in_failures = false;
}

/* "ok. 3 passed; 0 failed; 1 ignored; 0 measured; ..." */
static void read_summary(Reader *reader, const char *text) {
    uint64_t counts[3]; /* passed, failed, ignored */
    for (size_t i = 0; i < LENGTH(counts); i++) {
        text += strcspn(text, "0123456789");
        if (!text_number(text, UINT32_MAX, &counts[i], &text))
            return;
    }
    /* Else it is that of a program which a test has started. */
    if (counts[0] + counts[1] + counts[2] != reader->announced)
        return;
    uint64_t failed = 0;
    uint64_t skipped = 0;
    EACH (test, reader->tests) {
        failed += (*test)->outcome == CASE_FAILED;
        skipped += (*test)->outcome == CASE_SKIPPED;
    }
    const bool agrees =
        reader->tests.count >= reader->announced && failed >= counts[1] && skipped >= counts[2];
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

/* A program with a harness of its own is one case. */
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
