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

static void add_ended(Reader *reader) {
    if (reader->ended)
        tally_add(&reader->tally, reader->outcome, reader->ended);
    reader->ended = NULL;
}

/* "    Start  7: NAME" */
static bool read_start(Reader *reader, const char *line) {
    const char *rest = logged_after(line + strspn(line, " "), "Start ");
    uint64_t number = 0;
    if (!rest || !text_number(rest + strspn(rest, " "), UINT32_MAX, &number, &rest))
        return false;
    if (!starts_with(rest, ": "))
        return false;
    add_ended(reader);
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

/* " 3/19 Test  #7: NAME .......   Passed    0.01 sec" */
static bool read_result(Reader *reader, const char *line) {
    const char *rest = line + strspn(line, " ");
    uint64_t place = 0;
    uint64_t total = 0;
    if (!reader->started || !text_number(rest, UINT32_MAX, &place, &rest) || *rest != '/')
        return false;
    if (!text_number(rest + 1, UINT32_MAX, &total, &rest) || !starts_with(rest, " Test "))
        return false;
    const char *name = strstr(rest, ": ");
    if (!name || place != reader->done + 1 || (reader->done > 0 && total != reader->total))
        return false;
    /* A long name is cut short here. */
    name += strlen(": ");
    for (const char *whole = reader->started; *whole && *whole == *name; whole++)
        name++;
    add_ended(reader);
    reader->done = place;
    reader->total = total;
    reader->outcome = outcome_of(name);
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

static void note(Reader *reader, const char *line) {
    tally_note(&reader->tally, line, strlen(line));
    tally_note(&reader->tally, "\n", 1);
}

static void read_line(Reader *reader, const char *line) {
    const char *mark = logged_after(line, LOGGED_MARK);
    if (mark) {
        read_mark(reader, mark);
    } else if (!reader->is_testing) {
        if (strstr(line, "rror"))
            note(reader, line);
    } else if (read_start(reader, line) || read_result(reader, line)) {
        buf_set_size(&reader->tally.message, 0);
    } else if (strstr(line, "% tests passed")) {
        add_ended(reader);
    } else {
        note(reader, line);
    }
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
    add_ended(&reader);
    const int explained = reader.is_testing ? FAILED_STATUS : UNBUILT_STATUS;
    report->has_other_fault = end->status != 0 && end->status != explained;
    if (!is_whole)
        return false;
    return reader.done == reader.total ||
           FAIL(error, "ctest ended before all of its tests had run");
}
