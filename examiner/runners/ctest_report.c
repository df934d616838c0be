#include "examiner/runners/ctest_report.h"

#include "base/text.h"
#include "examiner/runners/logged_report.h"
#include "examiner/test_report/tally.h"

#include <string.h>

enum { UNBUILT_STATUS = 1, FAILED_STATUS = 8 };

typedef struct {
    Pool *pool;
    Tally tally;
    RunnerReport *report;
    bool is_testing;     /* the build is over */
    const char *started; /* the name of the test that started last */
    bool has_called_exit;
    const char *ended; /* the name of the test whose output may follow, or NULL */
    CaseOutcome outcome;
    uint64_t done;
    uint64_t total;
} Reader;

static void add_ended_test(Reader *reader) {
    if (reader->ended)
        tally_add(&reader->tally, reader->outcome, reader->ended);
    reader->ended = NULL;
}

/* Reads "Start 7: NAME". False for any other line. */
static bool read_start(Reader *reader, const char *line) {
    const char *rest = logged_after(line + strspn(line, " "), "Start ");
    uint64_t number = 0;
    if (!rest)
        return false;
    if (!text_number(rest + strspn(rest, " "), UINT32_MAX, &number, &rest))
        return false;
    if (!starts_with(rest, ": "))
        return false;
    add_ended_test(reader);
    reader->started = rest + strlen(": ");
    reader->has_called_exit = false;
    return true;
}

/* `rest` follows the test's name, which is filled up with dots. */
static CaseOutcome outcome_of(const char *rest) {
    rest += strspn(rest, ". ");
    if (starts_with(rest, "Passed "))
        return CASE_PASSED;
    const bool is_skipped =
        starts_with(rest, "***Skipped") || starts_with(rest, "***Not Run (Disabled)");
    return is_skipped ? CASE_SKIPPED : CASE_FAILED;
}

/* Moves `text` past "3/19", and fails unless " Test " follows. */
static bool take_progress(const char **text, uint64_t *place, uint64_t *total) {
    if (!text_number(*text, UINT32_MAX, place, text))
        return false;
    if (**text != '/')
        return false;
    if (!text_number(*text + 1, UINT32_MAX, total, text))
        return false;
    return starts_with(*text, " Test ");
}

/* Reads " 3/19 Test  #7: NAME .......   Passed    0.01 sec". False for any other line. */
static bool read_result(Reader *reader, const char *line) {
    const char *rest = line + strspn(line, " ");
    uint64_t place = 0;
    uint64_t total = 0;
    if (!reader->started)
        return false;
    if (!take_progress(&rest, &place, &total))
        return false;

    /* A test's own output may look like a result, so only the next in the series is taken. */
    const char *name = strstr(rest, ": ");
    const bool is_next = place == reader->done + 1;
    const bool has_same_total = reader->done == 0 || total == reader->total;
    if (!name || !is_next || !has_same_total)
        return false;

    /* ctest cuts a long name short in this line, so only the part that matches is skipped. */
    const char *after_name = name + strlen(": ");
    for (const char *whole = reader->started; *whole && *whole == *after_name; whole++)
        after_name++;

    add_ended_test(reader);
    reader->done = place;
    reader->total = total;
    reader->outcome = outcome_of(after_name);
    reader->ended = reader->started;
    if (reader->outcome == CASE_PASSED && reader->has_called_exit)
        reader->ended = pool_printf(reader->pool, "%s" CTEST_EXIT_SUFFIX, reader->started);
    return true;
}

static void read_mark(Reader *reader, const char *mark) {
    const char *unbuilt = logged_after(mark, "unbuilt ");
    reader->is_testing |= same(mark, "tests");
    reader->has_called_exit |= starts_with(mark, "exit");
    if (unbuilt && !reader->is_testing) {
        tally_add(&reader->tally, CASE_FAILED, unbuilt);
        reader->report->did_not_build = true;
    }
}

static void add_to_message(Reader *reader, const char *line) {
    tally_note(&reader->tally, line, strlen(line));
    tally_note(&reader->tally, "\n", 1);
}

static void read_line(Reader *reader, const char *line) {
    const char *mark = logged_after(line, LOGGED_MARK);
    if (mark) {
        read_mark(reader, mark);
        return;
    }
    /* Of the build's output, only the lines with "error" or "Error" are kept. */
    if (!reader->is_testing) {
        if (strstr(line, "rror"))
            add_to_message(reader, line);
        return;
    }

    bool is_about_test = read_start(reader, line);
    if (!is_about_test)
        is_about_test = read_result(reader, line);
    if (is_about_test)
        buf_set_size(&reader->tally.message, 0);
    else if (strstr(line, "% tests passed"))
        add_ended_test(reader);
    else
        add_to_message(reader, line);
}

bool ctest_read_report(Pool *pool, const RunnerEnd *end, RunnerReport *report, Error *error) {
    SCOPED_POOL(local);
    *report = (RunnerReport){0};
    Reader reader = {
        .pool = local, .tally = tally_new(pool, local, &report->cases), .report = report};
    Strings lines;
    const bool is_whole = logged_lines(local, end->report, &lines, error);
    EACH (line, lines)
        read_line(&reader, *line);
    add_ended_test(&reader);

    const int explained = reader.is_testing ? FAILED_STATUS : UNBUILT_STATUS;
    report->has_other_fault = end->status != 0 && end->status != explained;
    if (!is_whole)
        return false;
    if (reader.done != reader.total)
        return FAIL(error, "ctest ended before all of its tests had run");
    return true;
}
