#include "examiner/reference/check_plan.h"

typedef struct {
    Views *views;
    BaseRuns *base_runs;
    CheckPlan *plan;
    bool keeps_build;
    PinnedRun pinned;
} Planner;

/* A principal's own tests must pass whatever they did on the base. */
static bool is_given_by_principal(const Check *check) {
    return check->label.hidden || check_brings_tests(check);
}

bool check_has_roster(const Check *check) {
    if (check->isolation != ISOLATION_SHARED || is_given_by_principal(check))
        return false;
    return check->in_workspace || check->report != CASES_NONE;
}

/* A command in the workspace can leave it to a build file what is tested. Even if some tests are
 * named, that file may run others besides, so it is put back whole. */
static bool may_keep_build(const Check *check) {
    return !check->in_workspace || check->runner != RUNNER_NONE || check->report != CASES_NONE;
}

static Expectation expect_nothing(const Planner *planner) {
    return (Expectation){.pinned = planner->pinned, .flaky = &planner->plan->flaky};
}

static bool is_snapshot_itself(const SnapshotView *view) {
    return view->view.patch.text[0] == '\0';
}

static bool is_planned(const CheckPlan *plan, const SnapshotView *view) {
    EACH (run, plan->runs)
        if (run->view && digest_equal(&run->view->view.patch, &view->view.patch))
            return true;
    return false;
}

static void add_view(const Planner *planner, const SnapshotView *view, LazyTree *base,
                     Expectation expectation) {
    CheckPlan *plan = planner->plan;
    if (is_snapshot_itself(view) || is_planned(plan, view))
        return;
    expectation.put_back = &view->files;
    VEC_PUSH(planner->views->pool, &plan->runs, (PlannedRun){view, base, expectation});
}

/* A check with no file of its own runs the repository's tests, which follow the work. */
static bool plan_given(const Planner *planner, Error *error) {
    const ViewKind kind = check_has_files(planner->plan->check) ? VIEW_OF_HELPERS : VIEW_PINNED;
    const SnapshotView *view = NULL;
    if (!views_of_snapshot(planner->views, kind, planner->keeps_build, &view, error))
        return false;
    add_view(planner, view, NULL, expect_nothing(planner));
    return true;
}

static bool take_roster(const Planner *planner, LazyTree *tree, const TestRoster **roster,
                        Error *error) {
    TestRoster *taken = NULL;
    if (!base_runs_get(planner->base_runs, planner->plan->check, tree, &taken, error))
        return false;
    *roster = taken;
    return true;
}

/* Only under a known runner can a failing test be told from any other failure, and be excused. */
static bool plan_excuses(const Planner *planner, Expectation *expectation, Error *error) {
    const PinSources *sources = planner->views->sources;
    if (planner->plan->check->runner == RUNNER_NONE) {
        const bool follows_pin = planner->plan->has_roster && sources->proven != sources->base;
        return !follows_pin ||
               take_roster(planner, sources->proven, &expectation->before_pin, error);
    }
    expectation->is_own_base =
        sources->proven == sources->snapshot && sources->base == sources->snapshot;
    return expectation->is_own_base ||
           take_roster(planner, sources->proven, &expectation->proven, error);
}

/* The base's own tests bind always: a command that fails on the base is the builder's task. */
static bool plan_view_of_base(const Planner *planner, Error *error) {
    CheckPlan *plan = planner->plan;
    PlannedRun *shipped = &plan->runs.items[0];
    const SnapshotView *view = NULL;
    LazyTree *base = NULL;
    const TestRoster *roster = NULL;
    if (!views_of_snapshot(planner->views, VIEW_OF_BASE, planner->keeps_build, &view, error))
        return false;
    shipped->expectation.pinned.files = name_sample(planner->views->pool, &view->view.unpinned);
    if (plan->has_roster && planner->views->sources->base != planner->views->sources->snapshot) {
        if (!views_of_base(planner->views, VIEW_OF_BASE, planner->keeps_build, &base, error) ||
            !take_roster(planner, base, &roster, error))
            return false;
        shipped->base = base;
    }
    if (is_snapshot_itself(view)) {
        shipped->expectation.roster = roster;
        return true;
    }
    Expectation on_view = shipped->expectation;
    on_view.roster = roster;
    shipped->expectation.floor = roster;
    const bool has_empty_roster = roster && roster->runs > 0 && roster->tests.count == 0;
    TreeContents contents;
    if (!views_contents(planner->views, planner->views->sources->base, &contents, error))
        return false;
    /* With the first tests' harness left out, a runner might find nothing to run, and fail. */
    const bool are_first_tests =
        plan->check->runner != RUNNER_NONE && has_empty_roster && !contents.has_tests;
    if (!are_first_tests)
        add_view(planner, view, shipped->base, on_view);
    return true;
}

/* A view with anything of the reference's may be out of date, so it binds only as far as the base
 * passes it. `binds` tells whether it does at all. */
static bool plan_older_view(const Planner *planner, ViewKind kind, bool *binds, Error *error) {
    const SnapshotView *view = NULL;
    LazyTree *base = NULL;
    Expectation expectation = expect_nothing(planner);
    if (!views_of_snapshot(planner->views, kind, planner->keeps_build, &view, error) ||
        !views_of_base(planner->views, kind, planner->keeps_build, &base, error) ||
        !take_roster(planner, base, &expectation.roster, error))
        return false;
    const TestRoster *roster = expectation.roster;
    const bool has_names = test_roster_count(roster, TEST_PASSED) > 0;
    expectation.needs_only_roster =
        !roster->has_passed || planner->plan->check->runner != RUNNER_NONE;
    *binds = roster->has_passed || has_names;
    if (*binds)
        add_view(planner, view, base, expectation);
    return true;
}

/* What has been merged since the reference is the builder's work. The pinned view keeps it from
 * using a hook that it has landed before, and the reference's from using a test that it has
 * weakened or replaced before. A test that it has added can be a hook too. */
static bool plan_older_views(const Planner *planner, Error *error) {
    Views *views = planner->views;
    LazyTree *own = NULL;
    LazyTree *pinned = NULL;
    LazyTree *oldest = NULL;
    const SnapshotView *view = NULL;
    bool pinned_binds = true;
    bool oldest_binds = false;
    if (views->sources->base == views->sources->reference)
        return true;
    if (!views_of_base(views, VIEW_OF_BASE, planner->keeps_build, &own, error) ||
        !views_of_base(views, VIEW_PINNED, planner->keeps_build, &pinned, error) ||
        !views_of_base(views, VIEW_OF_REFERENCE, planner->keeps_build, &oldest, error))
        return false;
    const bool has_new_harness = !digest_equal(&pinned->digest, &own->digest);
    const bool has_new_tests = !digest_equal(&oldest->digest, &pinned->digest);
    if (has_new_harness && !plan_older_view(planner, VIEW_PINNED, &pinned_binds, error))
        return false;
    if ((has_new_harness || has_new_tests) &&
        !plan_older_view(planner, VIEW_OF_REFERENCE, &oldest_binds, error))
        return false;
    if (pinned_binds || oldest_binds)
        return true;
    /* Else nothing would be left but a harness that no principal has seen. */
    if (!views_of_snapshot(views, VIEW_PINNED, planner->keeps_build, &view, error))
        return false;
    add_view(planner, view, NULL, expect_nothing(planner));
    return true;
}

static bool plan_visible(const Planner *planner, Error *error) {
    Views *views = planner->views;
    PinSources *sources = views->sources;
    Expectation *shipped = &planner->plan->runs.items[0].expectation;
    TreeContents snapshot;
    TreeContents base;
    TreeContents reference;
    if (!planner->plan->has_roster && views->are_all_same)
        return true;
    if (!views_contents(views, sources->snapshot, &snapshot, error) ||
        !views_contents(views, sources->base, &base, error) ||
        !views_contents(views, sources->reference, &reference, error))
        return false;
    shipped->pinned.has_no_pinned_test =
        planner->plan->check->in_workspace && snapshot.has_tests && !reference.has_tests;
    /* In a new project there is nothing to put back, and nothing to run. */
    if (!base.has_pinned_files && !reference.has_pinned_files && !views->are_all_same)
        return true;
    if (!plan_excuses(planner, shipped, error) || !plan_view_of_base(planner, error))
        return false;
    const bool is_new_project =
        !reference.has_pinned_files ||
        (planner->plan->check->runner != RUNNER_NONE && !reference.has_tests);
    return is_new_project || plan_older_views(planner, error);
}

void check_plan_note_flaky(Pool *pool, CheckPlan *plan) {
    EACH (run, plan->runs) {
        const Expectation *expectation = &run->expectation;
        const TestRoster *const rosters[] = {expectation->roster, expectation->floor,
                                             expectation->proven};
        for (size_t i = 0; i < LENGTH(rosters); i++)
            if (rosters[i])
                test_roster_add_flaky(pool, rosters[i], &plan->flaky);
    }
}

bool check_plan_make(Views *views, BaseRuns *base_runs, const Check *check, CheckPlan *plan,
                     Error *error) {
    const PinSources *sources = views->sources;
    const Planner planner = {.views = views,
                             .base_runs = base_runs,
                             .plan = plan,
                             .keeps_build = may_keep_build(check),
                             .pinned = {.pinning = sources->order->pinning,
                                        .reference = sources->reference->digest,
                                        .proven = sources->proven->digest}};
    *plan = (CheckPlan){.check = check, .has_roster = check_has_roster(check)};
    VEC_PUSH(views->pool, &plan->runs, (PlannedRun){.expectation = expect_nothing(&planner)});
    if (is_given_by_principal(check))
        return plan_given(&planner, error);
    if (!plan_visible(&planner, error))
        return false;
    check_plan_note_flaky(views->pool, plan);
    return true;
}
