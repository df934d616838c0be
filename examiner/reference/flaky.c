#include "examiner/reference/flaky.h"

#include "base/map.h"
#include "examiner/test_report/case_names.h"

/* More tests than this do not fail together by chance. */
enum { MOST_SUSPECTS = 10 };

/* As many runs as fit into the time, within these bounds. */
typedef struct {
    uint64_t least_runs;
    uint64_t most_runs;
    uint64_t milliseconds;
} Budget;

static const Budget FIRST_LOOK = {.least_runs = 2, .most_runs = 4, .milliseconds = 60000};
static const Budget SNAPSHOT_AGAIN = {.least_runs = 1, .most_runs = 2, .milliseconds = 30000};
static const Budget LONG_SEARCH = {.least_runs = 6, .most_runs = 40, .milliseconds = 300000};

static uint64_t runs_within(Budget budget, uint64_t milliseconds_each) {
    const uint64_t runs = budget.milliseconds / (milliseconds_each + 1);
    if (runs < budget.least_runs)
        return budget.least_runs;
    if (runs > budget.most_runs)
        return budget.most_runs;
    return runs;
}

static bool are_all_flaky(const FlakySearch *search, const Strings *names) {
    EACH (name, *names)
        if (!expectation_is_flaky(&search->run->expectation, *name))
            return false;
    return true;
}

/* Runs the base until all suspects have shown themselves flaky, or the budget is spent. */
static bool rerun_base(const FlakySearch *search, const TestRoster *roster, const Strings *suspects,
                       Budget budget, Error *error) {
    const uint64_t wanted = runs_within(budget, roster->milliseconds);
    for (uint64_t runs = roster->runs; runs < wanted; runs++) {
        if (are_all_flaky(search, suspects))
            break;
        if (!base_runs_repeat(search->base_runs, search->task.check, search->run->base, error))
            return false;
    }
    return true;
}

/* Tells whether each suspect passes in some further run of the snapshot. That excuses nothing: it
 * only shows that a long search of the base is worth its time. */
static bool rerun_snapshot(const FlakySearch *search, const TestRoster *roster,
                           const Strings *suspects, bool *has_passed, Error *error) {
    SCOPED_POOL(local);
    const uint64_t wanted = runs_within(SNAPSHOT_AGAIN, roster->milliseconds);
    RunEnvTask task = search->task;
    Map passed = {0};
    task.is_off_record = true;
    task.earlier = NULL;

    for (uint64_t runs = 0; runs < wanted && passed.count < suspects->count; runs++) {
        CheckRun again;
        if (!run_envs_run_one(search->run_envs, search->run->view, task, &again, error))
            return false;
        EACH (name, *suspects) {
            const NamedCase *reported = named_find(&again.cases, *name);
            if (reported && reported->outcome == CASE_PASSED)
                (void)map_add(local, &passed, *name);
        }
    }
    *has_passed = passed.count == suspects->count;
    return true;
}

bool flaky_explain(const FlakySearch *search, const Strings *suspects, bool *is_explained,
                   Error *error) {
    const Expectation *expectation = &search->run->expectation;
    const TestRoster *roster = expectation->roster ? expectation->roster : expectation->floor;
    bool has_passed = false;
    *is_explained = false;
    if (!roster || suspects->count == 0 || suspects->count > MOST_SUSPECTS)
        return true;

    EACH (name, *suspects)
        if (test_roster_state(roster, *name) != TEST_PASSED)
            return true;

    /* Most failures are real, so the first look is short. The base is searched at length only if
     * the suspects then pass on the snapshot. */
    if (!rerun_base(search, roster, suspects, FIRST_LOOK, error))
        return false;
    if (!are_all_flaky(search, suspects)) {
        if (!rerun_snapshot(search, roster, suspects, &has_passed, error))
            return false;
    }

    if (has_passed) {
        if (!rerun_base(search, roster, suspects, LONG_SEARCH, error))
            return false;
    }
    *is_explained = are_all_flaky(search, suspects);
    return true;
}
