/* The row of pytest. Its work in the cell is done by warrant_pytest.py. */
#include "base/path.h"
#include "examiner/runners/json_lines_report.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/python.h"

#include <fnmatch.h>

enum { MOST_FILES_READ = 200 };

RUNNER_EMBED(pytest_module, "examiner/runners/warrant_pytest.py");

static bool asks_for_pytest(const RunnerOptions *options, const char *path) {
    static const char *const SETTINGS[] = {"pyproject.toml", "setup.cfg", "tox.ini",
                                           "*requirements*.txt"};
    if (same(path, "pytest.ini") || same(path_name(path), "conftest.py"))
        return true;
    for (size_t i = 0; i < LENGTH(SETTINGS); i++)
        if (fnmatch(SETTINGS[i], path, 0) == 0)
            return runner_mentions(options, path, "pytest");
    return false;
}

/* A project asks for pytest in its settings, or has tests that unittest would not find. */
static bool detect(const RunnerOptions *options) {
    size_t files_read = 0;
    bool has_tests = false;
    bool is_asked_for = false;
    EACH (path, options->paths) {
        if (!is_asked_for)
            is_asked_for = asks_for_pytest(options, *path);
        if (!python_is_test_file(*path))
            continue;

        has_tests = true;
        if (is_asked_for || files_read == MOST_FILES_READ)
            continue;
        files_read++;
        is_asked_for = runner_mentions(options, *path, "import pytest") ||
                       runner_mentions(options, *path, "\ndef test");
    }
    return has_tests && is_asked_for;
}

static bool place(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    python_place(pool, options, true, plan);
    return true;
}

static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    const char *start = python_prepare(pool, options, plan);
    runner_add_file(pool, &plan->tools, "warrant_pytest.py", pytest_module);
    plan->suite.script = pool_printf(pool, "%sstart warrant_pytest.py suite \"$@\"\n", start);
    plan->tripwire.script = pool_printf(pool, "%sstart warrant_pytest.py tripwire \"$@\"\n", start);
    return true;
}

const RunnerRow PYTEST_ROW = {
    .program = "python3",
    .command = "python3 -m pytest",
    .sources = "*.py",
    .detect = detect,
    .place = place,
    .call = call,
    .read = runner_read_lines,
    .ecosystem = ECOSYSTEM_PYTHON,
    .pip_package = "pytest",
};
