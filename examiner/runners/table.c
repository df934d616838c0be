/* The table of runners, which is made from the list in base/runner_list.h. */
#include "examiner/runners/plan.h"

#include <limits.h>

typedef struct {
    const RunnerRow *row;
    int detection_rank;
} Entry;

#define AS_ENTRY(id, name, bridge, rank) [RUNNER_##id] = {&id##_ROW, rank},
static const Entry TABLE[] = {RUNNER_LIST(AS_ENTRY)};

const RunnerRow *runner_row(TestRunner runner) {
    if (runner >= LENGTH(TABLE))
        return NULL;
    return TABLE[runner].row;
}

bool runner_detects(TestRunner runner, const Tree *tree, const char *folder) {
    SCOPED_POOL(local);
    const RunnerOptions options = runner_options_new(local, tree, folder);
    const RunnerRow *row = runner_row(runner);
    return row && row->detect(&options);
}

/* The runner with the lowest rank of those not yet tried, or RUNNER_NONE if all have been. */
static TestRunner next_to_try(const bool *is_tried) {
    TestRunner next = RUNNER_NONE;
    int lowest = INT_MAX;
    for (TestRunner runner = RUNNER_NONE + 1; runner < LENGTH(TABLE); runner++) {
        if (!is_tried[runner] && TABLE[runner].detection_rank < lowest) {
            next = runner;
            lowest = TABLE[runner].detection_rank;
        }
    }
    return next;
}

/* Detection reads files, so the runners are tried by rank and only until one succeeds. */
TestRunner runner_detect(const Tree *tree, const char *folder) {
    bool is_tried[LENGTH(TABLE)] = {false};
    for (;;) {
        const TestRunner runner = next_to_try(is_tried);
        if (runner == RUNNER_NONE || runner_detects(runner, tree, folder))
            return runner;
        is_tried[runner] = true;
    }
}
