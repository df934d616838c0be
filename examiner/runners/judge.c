#include "examiner/runners/judge.h"

#include "examiner/runners/selection.h"
#include "examiner/test_report/case_names.h"
#include "examiner/test_report/colours.h"
#include "examiner/test_report/judge.h"

#include <inttypes.h>
#include <string.h>

/* The parts of the one report that calls.sh writes for both calls. */
typedef struct {
    Buf suite;
    Buf tripwire;
    Buf tripwire_output;
    int tripwire_status;
} Reports;

static Buf copy_bytes(Pool *pool, const char *start, size_t size) {
    Buf part = buf_new(pool);
    buf_add(&part, start, size);
    return part;
}

/* Reads a number of the first line, and moves `at` past the separator after it. */
static bool take_number(const char **at, uint64_t *number) {
    if (!text_number(*at, INT32_MAX, number, at))
        return false;
    if (**at == '\0')
        return false;
    (*at)++;
    return true;
}

/* The first line has the tripwire's status and the sizes of both reports. The two reports follow,
 * and then the end of the tripwire's output. */
static bool split_reports(Pool *pool, const Buf *joined, Reports *reports) {
    const char *at = joined->data;
    uint64_t status = 0;
    uint64_t suite_size = 0;
    uint64_t tripwire_size = 0;
    if (!take_number(&at, &status))
        return false;
    if (!take_number(&at, &suite_size))
        return false;
    if (!take_number(&at, &tripwire_size))
        return false;

    const size_t rest = joined->size - (size_t)(at - joined->data);
    const size_t both = suite_size + tripwire_size;
    if (both > rest)
        return false;
    *reports = (Reports){.suite = copy_bytes(pool, at, suite_size),
                         .tripwire = copy_bytes(pool, at + suite_size, tripwire_size),
                         .tripwire_output = colours_remove(pool, at + both, rest - both),
                         .tripwire_status = (int)status};
    return true;
}

/* A tripwire has fired if a case with `word` in its name has failed, and none has passed. */
static bool has_fired(const TestReport *cases, const char *word) {
    bool has_failed = false;
    EACH (named, cases->named) {
        if (!strstr(named->name, word))
            continue;
        if (named->outcome == CASE_PASSED)
            return false;
        has_failed |= named->outcome == CASE_FAILED;
    }
    return has_failed;
}

static bool all_have_fired(const RunnerRow *row, const RunnerPlan *plan, const Reports *reports,
                           const TestReport *suite) {
    SCOPED_POOL(local);
    const Buf no_output = buf_new(local);
    const RunnerEnd end = {
        .report = &reports->tripwire, .output = &no_output, .status = reports->tripwire_status};
    RunnerReport report = {0};
    Error cause;
    /* Tripwires guard against false passes, so with no pass there is nothing to guard. */
    if (suite->passed == 0)
        return true;
    if (!row->read(local, &end, &report, &cause))
        return false;

    size_t fired = 0;
    for (size_t i = 0; i < plan->tripwires.count; i++) {
        if (row->is_due && !row->is_due(plan, i, suite))
            continue;
        if (!has_fired(&report.cases, plan->tripwires.items[i]))
            return false;
        fired++;
    }
    /* Tests have passed, so a run in which no tripwire was due has not been guarded. */
    return fired > 0;
}

/* Each test that the check brings must have run, unless its own source provides for skipping it.
 * Gives a message about the first that did not, or NULL. */
static const char *find_unpassed(Pool *pool, const RunnerPlan *plan, const TestReport *cases) {
    bool any_may_skip = false;
    EACH (test, plan->listed) {
        bool is_reported = false;
        any_may_skip |= test->may_skip;
        if (test->may_skip)
            continue;
        EACH (named, cases->named) {
            if (!selection_is_case_of(test, named->name))
                continue;
            if (named->outcome == CASE_SKIPPED)
                return pool_printf(pool, "%s was skipped, and must pass", named->name);
            is_reported = true;
        }
        if (!is_reported)
            return pool_printf(pool, "%s did not run, and must pass", test->name);
    }

    /* If the check's files provide for no skip at all, tests that the listing has missed may not be
     * skipped either. */
    if (plan->listed.count == 0 || any_may_skip)
        return NULL;
    EACH (named, cases->named)
        if (named->outcome == CASE_SKIPPED)
            return pool_printf(pool, "%s was skipped, and must pass", named->name);
    return NULL;
}

static const char *find_too_few(Pool *pool, const Check *check, const TestReport *cases) {
    const size_t ran = cases->passed + cases->failed;
    const bool has_least = check->min_tests > 1 && check->min_tests != CHECK_ANY_TESTS;
    if (has_least && ran < check->min_tests)
        return pool_printf(pool, "%s ran, and min_tests is %" PRIu64 " (skipped: %zu)",
                           text_count(pool, ran, "test"), check->min_tests, cases->skipped);
    if (ran == 0 && !check->passes_on_empty)
        return pool_printf(pool, "%s ran no test (skipped: %zu)", RUNNER_NAMES[check->runner],
                           cases->skipped);
    return NULL;
}

static const char *explain_missed_tripwire(const Reports *reports, const Strings *secrets,
                                           JobEnd *end) {
    Buf output = reports->tripwire_output;
    job_io_blot_out(&output, false, secrets);
    job_io_add_note(&end->output, "the tripwire's run ended with:");
    buf_add(&end->output, output.data, output.size);
    return "a test that was added to fail was not reported as failed: something in the workspace "
           "hides failures, or turns assertions off";
}

/* Why the check fails, or NULL if it passes. Fills `report` as far as it can be read. */
static const char *find_objection(Pool *pool, const Check *check, const RunnerPlan *plan,
                                  const Strings *secrets, JobEnd *end, RunnerReport *report) {
    const RunnerRow *row = runner_row(check->runner);
    const int status = end->outcome.exit_status;
    TestReport *cases = &report->cases;
    Reports reports;
    Error cause;
    if (!split_reports(pool, &end->report, &reports))
        return "the runner's report is missing, or past the limit of 64 MiB";
    const RunnerEnd suite = {.report = &reports.suite, .output = &end->output, .status = status};
    if (!row->read(pool, &suite, report, &cause))
        return pool_printf(pool, "the report is not whole: %s", cause.text);
    if (!all_have_fired(row, plan, &reports, cases))
        return explain_missed_tripwire(&reports, secrets, end);

    /* A failure that has no name cannot be excused as one that the base has too. */
    const bool are_all_named = cases->named.count < CASES_MOST_LISTED;
    /* A file that does not build may have tests of any promise, so then no case is left out. */
    size_t ignored_failures = 0;
    if (!report->did_not_build)
        ignored_failures = selection_filter(check, plan, cases);

    const char *shortfall = find_unpassed(pool, plan, cases);
    if (!shortfall)
        shortfall = find_too_few(pool, check, cases);
    if (cases->failed > 0) {
        cases->are_sole_fault = are_all_named && !shortfall && !report->has_other_fault;
        return pool_printf(pool, "%zu of %s failed", cases->failed,
                           text_count(pool, cases->failed + cases->passed, "test"));
    }
    const bool is_status_unexplained = status != 0 && ignored_failures == 0;
    if (report->has_other_fault || is_status_unexplained)
        return pool_printf(pool, "no test failed, but the run did, with status %d", status);
    return shortfall;
}

TestReport runner_judge(Pool *pool, const Check *check, const RunnerPlan *plan,
                        const Strings *secrets, JobEnd *end) {
    RunnerReport report = {0};
    if (end->outcome.result == RESULT_ERROR)
        return report.cases;
    const char *why = find_objection(pool, check, plan, secrets, end, &report);
    /* The result so far follows the runner's status, which may be a failure only because tests of
     * other promises have failed. */
    if (!why)
        end->outcome.result = RESULT_PASS;
    cases_conclude(pool, why, secrets, &report.cases, end);
    if (report.did_not_build && check->label.hidden && check_brings_tests(check)) {
        end->outcome.result = RESULT_ERROR;
        end->outcome.cause = CAUSE_BUILD;
    }
    return report.cases;
}
