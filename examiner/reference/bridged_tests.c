#include "examiner/reference/bridged_tests.h"

#include "examiner/bridge/runtime.h"
#include "examiner/test_report/case_names.h"

const Crossing CROSSING_ALL = {0};

bool crossing_is_planned(const Check *check, const RunOptions *options) {
    return check->imports.count > 0 && check->isolation == ISOLATION_SHARED && !options->is_bare;
}

bool crossing_try(Pool *pool, const Project *project, const Check *suite, const Tree *tree,
                  RunWatcher *watcher, CheckRun *result, Error *error) {
    const Checks *checks = &project->baseline.checks;
    const size_t place = (size_t)(suite - checks->items);
    bool *chosen = pool_alloc(pool, checks->count, sizeof(bool));
    const Expectation **expectations = pool_alloc(pool, checks->count, sizeof(Expectation *));
    const Expectation nothing = {.crossing = &CROSSING_ALL};
    Run run;
    chosen[place] = true;
    expectations[place] = &nothing;
    const RunOptions options = {.project = project,
                                .workspace = tree,
                                .reference = tree,
                                .chosen = chosen,
                                .expectations = expectations,
                                .at_once = 1,
                                .keeps_outputs = true,
                                .watcher = watcher};
    if (!run_checks(pool, &options, NULL, &run, error))
        return false;

    *result = run.checks.items[0];
    return true;
}

/* A flaky test is still taken across the bridge, though its failure there is excused. */
static bool can_cross(TestState state) {
    return state == TEST_PASSED || state == TEST_FLAKY;
}

static bool run_pinned_code(const Check *check, LazyTree *pinned, CrossingPlan *plan,
                            Error *error) {
    TestRoster *found = NULL;
    if (!base_runs_get(&plan->runs, check, pinned, &found, error))
        return false;

    plan->found = found;
    /* Fail closed: an empty roster after an error would free every test from the bridge. */
    if (found->runs > 0 || found->is_unbuilt || plan->runs.only_recalls)
        return true;

    error_set(error,
              "cannot tell which tests of %s cross the bridge: that run has ended in an error",
              check->label.id);
    error_set_advice(error, "Try again. If it stays, a principal can raise the check's timeout or "
                            "limits, or remove its imports.");
    return FAIL_OPENLY(error);
}

bool crossing_plan(const BaseRuns *native, const Check *check, LazyTree *pinned, CrossingPlan *plan,
                   Error *error) {
    *plan = (CrossingPlan){.runs = *native, .selected.tests = &plan->tests};
    plan->runs.rosters = (Map){0};
    plan->runs.crossing = &CROSSING_ALL;
    /* The builder chooses the snapshot's tag, and could choose one that breaks this run. */
    plan->runs.tag = NULL;
    if (!run_pinned_code(check, pinned, plan, error))
        return false;
    EACH (test, plan->found->tests)
        if (can_cross(test->state))
            VEC_PUSH(native->pool, &plan->tests, test->name);
    return true;
}

bool crossing_confirm(const Check *check, LazyTree *pinned, CrossingPlan *plan, Error *error) {
    plan->runs.crossing = &plan->selected;
    return run_pinned_code(check, pinned, plan, error);
}

static bool has_crossed(const CrossingPlan *plan, const TestReport *bridged, const char *name) {
    if (!bridged)
        return test_roster_state(plan->found, name) == TEST_PASSED;
    const NamedCase *across = named_find(bridged, name);
    return can_cross(test_roster_state(plan->found, name)) && across &&
           across->outcome == CASE_PASSED;
}

/* The tests that have passed only in the same process as the code. */
static Strings find_shared(Pool *pool, const CrossingPlan *plan, const TestReport *native,
                           const TestReport *bridged) {
    Strings shared = {0};
    EACH (test, native->named)
        if (test->outcome == CASE_PASSED && !has_crossed(plan, bridged, test->name))
            VEC_PUSH(pool, &shared, test->name);
    return shared;
}

void crossing_conclude(Pool *pool, const CrossingPlan *plan, const TestReport *bridged,
                       CheckRun *result) {
    SCOPED_POOL(local);
    /* The evidence holds a constant, so change a copy. */
    PinnedRun *pinned = POOL_NEW(pool, PinnedRun);
    *pinned = *result->evidence.pinned;
    result->evidence.pinned = pinned;
    pinned->bridge = bridge_digest();

    /* The evidence gives neither the number nor the names of hidden tests. */
    if (result->check->label.hidden)
        return;

    EACH (test, result->cases.named)
        if (test->outcome == CASE_PASSED)
            pinned->crossed++;
    if (!plan)
        return;

    const Strings shared = find_shared(local, plan, &result->cases, bridged);
    pinned->uncrossed = name_sample(pool, &shared);
    pinned->crossed -= shared.count;
    if (pinned->crossed > 0 && shared.count == 0)
        result->evidence.isolation = ISOLATION_SPLIT;
}
