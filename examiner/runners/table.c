#include "examiner/runners/plan.h"
#include "examiner/runners/rows.h"

typedef struct {
    TestRunner runner;
    const RunnerRow *row;
} Entry;

/* In the order of detection: a repository's main language often has scripts in another beside it.
 */
static const Entry TABLE[] = {
    {RUNNER_CARGO, &CARGO_ROW},       {RUNNER_GO, &GO_ROW},       {RUNNER_MAVEN, &MAVEN_ROW},
    {RUNNER_VITEST, &VITEST_ROW},     {RUNNER_JEST, &JEST_ROW},   {RUNNER_PYTEST, &PYTEST_ROW},
    {RUNNER_UNITTEST, &UNITTEST_ROW}, {RUNNER_CTEST, &CTEST_ROW}, {RUNNER_NODE, &NODE_ROW},
};

const RunnerRow *runner_row(TestRunner runner) {
    for (size_t i = 0; i < LENGTH(TABLE); i++)
        if (TABLE[i].runner == runner)
            return TABLE[i].row;
    return NULL;
}

bool runner_detects(TestRunner runner, const Tree *tree, const char *folder) {
    SCOPED_POOL(local);
    const RunnerOptions options = runner_order(local, tree, folder);
    const RunnerRow *row = runner_row(runner);
    return row && row->detect(&options);
}

TestRunner runner_detect(const Tree *tree, const char *folder) {
    for (size_t i = 0; i < LENGTH(TABLE); i++)
        if (runner_detects(TABLE[i].runner, tree, folder))
            return TABLE[i].runner;
    return RUNNER_NONE;
}
