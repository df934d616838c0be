#include "examiner/reference/crossing.h"

#include "examiner/bridge/runtime.h"
#include "examiner/cases/named.h"

bool crossing_is_planned(const Check *check, const RunOrder *order) {
    return check->imports.count > 0 && check->isolation == ISOLATION_SHARED && !order->is_bare;
}

/* All that bears on a run across the bridge, besides the check and the library. */
static Digest name_runs(const BaseRuns *runs, const Digest *tests) {
    const Strings *wanted = runs->crossing->tests;
    const Digest runtime = bridge_digest();
    return json_digest(json_build("{ss ss ss so*}", "runtime", runtime.text, "reference",
                                  runs->sources->reference->digest.text, "tests", tests->text,
                                  "wanted", wanted ? json_strings(wanted) : NULL));
}

static BaseRuns across_bridge(const BaseRuns *native, const Tree *reference, const Digest *tests,
                              const Crossing *crossing) {
    BaseRuns runs = *native;
    runs.rosters = (Index){0};
    runs.reference = reference;
    runs.crossing = crossing;
    runs.crossing_name = name_runs(&runs, tests);
    return runs;
}

static bool digest_tests(const PinSources *sources, const Tree *reference, Digest *digest,
                         Error *error) {
    SCOPED_POOL(local);
    const Tree *tests = NULL;
    Snapshot snapshot;
    if (!test_side_select(local, &sources->project->baseline, reference, &tests, error) ||
        !snapshot_take(tests, (SnapshotCopies){0}, &snapshot, error))
        return FAIL_OPENLY(error);
    *digest = snapshot.digest;
    return true;
}

/* Finding a test to be flaky must not change the list, or the base's runs would be of no use. */
static bool can_cross(TestState state) {
    return state == TEST_PASSED || state == TEST_FLAKY;
}

static bool plan_base(const Check *check, CrossingPlan *plan, Error *error) {
    const PinSources *sources = plan->finding.sources;
    TestRoster *kept = NULL;
    plan->of_base = &plan->finding;
    plan->roster = plan->found;
    if (sources->base == sources->reference)
        return true;
    if (sources->base == sources->snapshot) {
        plan->of_base = NULL;
        plan->roster = NULL;
        return true;
    }
    if (!base_runs_get(&plan->keeping, check, sources->base, &kept, error))
        return false;
    /* A base that cannot be run to the end excuses nothing. */
    if (kept->has_finished) {
        plan->of_base = &plan->keeping;
        plan->roster = kept;
    }
    return true;
}

bool crossing_plan(const BaseRuns *native, const Check *check, CrossingPlan *plan, Error *error) {
    static const Crossing ALL = {0};
    const PinSources *sources = native->sources;
    const Tree *reference = NULL;
    TestRoster *found = NULL;
    Digest tests;
    *plan = (CrossingPlan){.of_those.tests = &plan->tests};
    if (!sources_open_accepted(sources, sources->reference, &reference, error) ||
        !digest_tests(sources, reference, &tests, error))
        return false;
    plan->finding = across_bridge(native, reference, &tests, &ALL);
    if (!base_runs_get(&plan->finding, check, sources->reference, &found, error))
        return false;
    EACH (test, found->tests)
        if (can_cross(test->state))
            VEC_PUSH(native->pool, &plan->tests, test->name);
    plan->found = found;
    plan->needs_run = plan->tests.count > 0 && sources->snapshot != sources->reference;
    if (!plan->needs_run)
        return true;
    plan->keeping = across_bridge(native, reference, &tests, &plan->of_those);
    return plan_base(check, plan, error);
}

static bool has_crossed(const CrossingPlan *plan, const Cases *bridged, const char *name) {
    if (!bridged)
        return test_roster_state(plan->found, name) == TEST_PASSED;
    const NamedCase *across = named_find(bridged, name);
    return can_cross(test_roster_state(plan->found, name)) && across &&
           across->outcome == CASE_PASSED;
}

static Strings find_shared(Pool *pool, const CrossingPlan *plan, const Cases *native,
                           const Cases *bridged) {
    Strings shared = {0};
    EACH (test, native->named)
        if (test->outcome == CASE_PASSED && !has_crossed(plan, bridged, test->name))
            VEC_PUSH(pool, &shared, test->name);
    return shared;
}

void crossing_conclude(Pool *pool, const CrossingPlan *plan, const Cases *bridged,
                       CheckRun *result) {
    SCOPED_POOL(local);
    PinnedRun *pinned = POOL_NEW(pool, PinnedRun);
    *pinned = *result->evidence.pinned;
    result->evidence.pinned = pinned;
    pinned->bridge = bridge_digest();
    if (result->check->label.hidden)
        return;
    EACH (test, result->cases.named)
        pinned->crossed += test->outcome == CASE_PASSED;
    if (!plan)
        return;
    const Strings shared = find_shared(local, plan, &result->cases, bridged);
    pinned->uncrossed = name_sample(pool, &shared);
    pinned->crossed -= shared.count;
    if (pinned->crossed > 0 && shared.count == 0)
        result->evidence.isolation = ISOLATION_SPLIT;
}
