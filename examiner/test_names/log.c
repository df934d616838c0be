#include "examiner/test_names/log.h"

#include "base/map.h"
#include "examiner/runners/cargo_report.h"
#include "examiner/test_report/case_names.h"
#include "examiner/test_report/judge.h"
#include "examiner/test_report/tally.h"

#include <errno.h>
#include <string.h>

typedef struct {
    const char *runner;
    Buf text; /* the run's "text" lines, which are read at its end */
    bool has_ended;
    bool hides_failures;
} Run;

typedef struct {
    Pool *pool; /* of the names */
    Pool *local;
    TestReport *cases;
    Map by_id;
    VEC(Run *) runs;
} Log;

static void add_all(Log *log, const TestReport *read) {
    EACH (named, read->named)
        named_add(log->pool, log->cases, named->outcome, named->name);
}

/* False if the run did not come to its end. A program that exits with 0 but has a failed case was
 * ended early: the reader adds such a case when the summary is missing. */
static bool read_cargo(Log *log, const Buf *text) {
    SCOPED_POOL(local);
    const Buf no_output = buf_new(local);
    const RunnerEnd end = {.report = text, .output = &no_output};
    RunnerReport report;
    Error cause;
    const bool is_whole = cargo_read_report(local, &end, &report, &cause);
    const bool claims_pass = strstr(text->data, "warrant-mark: status 0\n");
    add_all(log, &report.cases);
    return is_whole && !(claims_pass && report.cases.failed > 0);
}

/* Maven judges its own reports, so one that we cannot read only gives fewer names. */
static void read_junit(Log *log, const Buf *text) {
    SCOPED_POOL(local);
    TestReport read = {0};
    Error cause;
    if (cases_read_junit(local, text, &read, &cause))
        add_all(log, &read);
}

static void end_run(Log *log, Run *run) {
    if (run->has_ended)
        return;
    run->has_ended = true;
    if (same(run->runner, "cargo"))
        run->has_ended = read_cargo(log, &run->text);
    else if (same(run->runner, "mvn"))
        read_junit(log, &run->text);
    run->text = buf_new(log->local);
}

/* Cuts the first word off, and gives the rest. */
static char *after_word(char *text) {
    char *space = strchrnul(text, ' ');
    if (*space == '\0')
        return space;
    *space = '\0';
    return space + 1;
}

static void read_line(Log *log, char *id) {
    /* In the order of CaseOutcome. */
    static const char *const OUTCOMES[] = {"passed", "skipped", "failed", NULL};
    char *kind = after_word(id);
    const char *rest = after_word(kind);
    if (same(kind, "start")) {
        Run *started = POOL_NEW(log->local, Run);
        *started = (Run){.runner = rest, .text = buf_new(log->local)};
        map_put(log->local, &log->by_id, id, started);
        VEC_PUSH(log->local, &log->runs, started);
        return;
    }
    Run *run = map_get(&log->by_id, id);
    const int outcome = term_find(OUTCOMES, kind);
    if (!run)
        return;
    if (outcome >= 0)
        named_add(log->pool, log->cases, (CaseOutcome)outcome, rest);
    else if (same(kind, "text"))
        buf_printf(&run->text, "%s\n", rest);
    else if (same(kind, "tripwire"))
        run->hides_failures = true;
    else if (same(kind, "end"))
        end_run(log, run);
}

const char *names_read_log(Pool *pool, const Buf *bytes, TestReport *cases) {
    SCOPED_POOL(local);
    Log log = {.pool = pool, .local = local, .cases = cases};
    char *text = pool_alloc(local, bytes->size + 1, 1);
    *cases = (TestReport){0};
    tally_mend(text, bytes->data, bytes->size);
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        read_line(&log, line);

    EACH (run, log.runs) {
        if ((*run)->hides_failures)
            return pool_printf(
                pool,
                "a test that was added to fail passed under %.100s: something in the "
                "workspace hides failures, or turns assertions off",
                (*run)->runner);
        if (!(*run)->has_ended)
            return pool_printf(pool,
                               "%.20s was stopped before its last test had ended, as when the code "
                               "under test exits",
                               (*run)->runner);
    }
    return NULL;
}

TestReport names_judge(Pool *pool, const Strings *secrets, JobEnd *end) {
    TestReport cases;
    const char *why = names_read_log(pool, &end->log, &cases);
    const int log_error = end->outcome.log.error;
    if (log_error != 0 && log_error != ENOENT)
        why = "the list of the tests that ran cannot be read, or is past the limit of 64 MiB";
    /* The log can only take a pass away. Any other result keeps its own cause. */
    if (end->outcome.result != RESULT_PASS)
        why = NULL;
    cases_conclude(pool, why, secrets, &cases, end);
    return cases;
}
