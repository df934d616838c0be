/* The row of Python's unittest. Its work in the cell is done by warrant_unittest.py. */
#include "examiner/runners/json_lines_report.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/python.h"

RUNNER_EMBED(unittest_module, "examiner/runners/warrant_unittest.py");

static bool detect(const RunnerOptions *options) {
    EACH (path, options->paths)
        if (python_is_test_file(*path) && runner_mentions(options, *path, "TestCase"))
            return true;
    return false;
}

static bool place(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    python_place(pool, options, false, plan);
    return true;
}

static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    const char *start = python_prepare(pool, options, plan);
    runner_add_file(pool, &plan->tools, "warrant_unittest.py", unittest_module);
    plan->suite.script = pool_printf(pool, "%sstart warrant_unittest.py \"$@\"\n", start);
    /* The tripwires have run in the suite's own process, after it. */
    plan->tripwire.script = "cp \"$scratch/tripwire\" \"$WARRANT_REPORT\"\n";
    return true;
}

const RunnerRow UNITTEST_ROW = {
    .program = "python3",
    .command = "python3 -m unittest",
    .sources = "*.py",
    .detect = detect,
    .place = place,
    .call = call,
    .read = runner_read_lines,
    .ecosystem = ECOSYSTEM_PYTHON,
};
