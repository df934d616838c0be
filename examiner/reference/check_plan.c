#include "examiner/reference/check_plan.h"

typedef struct {
    Views *views;
    BaseRuns *base_runs;
    CheckPlan *plan;
    bool keeps_build;              /* views put back only the test settings of build files */
    PinnedRun pinned;              /* what the evidence of every run says of the pinning */
    const TestRoster *base_roster; /* NULL if none was taken */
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

/* Whether a view may keep the builder's build files, and put back only their test settings. It may
 * not for a hand-written command with no report, such as `make test`. There a build file decides
 * what is tested, and may run tests that no roster names. */
static bool may_keep_build(const Check *check) {
    return !check->in_workspace || check->runner != RUNNER_NONE || check->report != CASES_NONE;
}

static Expectation expect_nothing(const Planner *planner) {
    return (Expectation){.pinned = planner->pinned};
}

static bool is_snapshot_itself(const SnapshotView *view) {
    return view->view.patch.text[0] == '\0';
}

static bool has_passing_test(const TestRoster *roster) {
    return roster && test_roster_count(roster, TEST_PASSED) > 0;
}

static bool has_view(const PlannedRun *run, const SnapshotView *view) {
    if (!run->view)
        return is_snapshot_itself(view);
    return digest_equal(&run->view->view.patch, &view->view.patch);
}

/* Whether the plan already has a run on the same tree that demands as much. A run with another
 * roster does not, since that roster may name other tests. */
static bool is_planned(const CheckPlan *plan, const SnapshotView *view, const TestRoster *roster) {
    const bool has_names = has_passing_test(roster);
    EACH (run, plan->runs) {
        const bool demands_as_much =
            has_names ? run->expectation.roster == roster : !run->expectation.needs_only_roster;
        if (has_view(run, view) && demands_as_much)
            return true;
    }
    return false;
}

static void add_view(const Planner *planner, const SnapshotView *view, LazyTree *base,
                     Expectation expectation) {
    CheckPlan *plan = planner->plan;
    PlannedRun run = {.base = base, .expectation = expectation};
    if (is_planned(plan, view, expectation.roster))
        return;
    if (!is_snapshot_itself(view)) {
        run.view = view;
        run.expectation.put_back = &view->files;
    }
    VEC_PUSH(planner->views->pool, &plan->runs, run);
}

/* Plans a run on a view that must pass with no failure excused. */
static bool require_whole_view(const Planner *planner, ViewKind kind, Error *error) {
    const SnapshotView *view = NULL;
    if (!views_of_snapshot(planner->views, kind, planner->keeps_build, &view, error))
        return false;
    add_view(planner, view, NULL, expect_nothing(planner));
    return true;
}

/* A check with files of its own gets the reference's helpers, which no builder can have weakened. A
 * check without any runs the repository's tests as the base has them. */
static bool plan_principals_tests(const Planner *planner, Error *error) {
    const ViewKind kind = check_has_files(planner->plan->check) ? VIEW_OF_HELPERS : VIEW_PINNED;
    return require_whole_view(planner, kind, error);
}

static bool take_roster(const Planner *planner, LazyTree *tree, const TestRoster **roster,
                        Error *error) {
    TestRoster *taken = NULL;
    if (!base_runs_get(planner->base_runs, planner->plan->check, tree, &taken, error))
        return false;
    *roster = taken;
    return true;
}

/* A run of the base that ended in an error has not shown which tests fail there. So it must not
 * free a change from any test. */
static bool ended_in_error(const TestRoster *roster) {
    return roster->runs == 0 && !roster->is_unbuilt;
}

static bool has_any_pass(const TestRoster *roster) {
    return roster->has_passed || has_passing_test(roster);
}

/* Only under a known runner can a failing test be told from any other failure, and be excused. */
static bool plan_excuses(const Planner *planner, Expectation *expectation, Error *error) {
    const PinSources *sources = planner->views->sources;
    if (planner->plan->check->runner == RUNNER_NONE) {
        const bool follows_pin = planner->plan->has_roster && sources->proven != sources->base;
        if (!follows_pin)
            return true;
        /* A pin accepts tests and not their failure, so what passed before it must not fail. */
        return take_roster(planner, sources->proven, &expectation->before_pin, error);
    }

    expectation->is_own_base =
        sources->proven == sources->snapshot && sources->base == sources->snapshot;
    if (expectation->is_own_base)
        return true;
    return take_roster(planner, sources->proven, &expectation->proven, error);
}

static bool take_base_roster(Planner *planner, Error *error) {
    Views *views = planner->views;
    LazyTree **base = &planner->plan->runs.items[0].base;
    if (!planner->plan->has_roster || views->sources->base == views->sources->snapshot)
        return true;
    if (!views_of_base(views, VIEW_OF_BASE, planner->keeps_build, base, error))
        return false;
    return take_roster(planner, *base, &planner->base_roster, error);
}

/* Plans the run with the base's tests and harness. These bind even if the command fails on the
 * base, since making it pass is then the builder's task. */
static bool plan_view_of_base(const Planner *planner, bool has_tests, Error *error) {
    CheckPlan *plan = planner->plan;
    PlannedRun *shipped = &plan->runs.items[0];
    const TestRoster *roster = planner->base_roster;
    const SnapshotView *view = NULL;
    if (!views_of_snapshot(planner->views, VIEW_OF_BASE, planner->keeps_build, &view, error))
        return false;

    shipped->expectation.pinned.files = name_sample(planner->views->pool, &view->view.unpinned);
    Expectation on_view = shipped->expectation;
    on_view.roster = roster;

    /* The base has named no tests, so nothing else would notice tests that are now skipped. */
    if (has_tests && roster && ended_in_error(roster)) {
        if (!take_roster(planner, planner->views->sources->reference, &on_view.skips, error))
            return false;
    }

    if (is_snapshot_itself(view)) {
        shipped->expectation = on_view;
        return true;
    }

    shipped->expectation.floor = roster;
    const bool has_empty_roster = roster && roster->runs > 0 && roster->tests.count == 0;
    /* A view leaves out the harness that comes with a project's first tests. The runner might then
     * find nothing to run, and fail. */
    const bool are_first_tests =
        plan->check->runner != RUNNER_NONE && has_empty_roster && !has_tests;
    if (!are_first_tests)
        add_view(planner, view, shipped->base, on_view);
    return true;
}

/* Plans a run on a view, in which only the tests of `roster` must pass: those that pass on `model`.
 * A view with files of the reference may be out of date, so that honest code cannot pass all of it.
 */
static bool require_as_far_as(const Planner *planner, ViewKind kind, LazyTree *model,
                              const TestRoster *roster, Error *error) {
    const SnapshotView *view = NULL;
    Expectation expectation = expect_nothing(planner);
    if (!views_of_snapshot(planner->views, kind, planner->keeps_build, &view, error))
        return false;
    expectation.roster = roster;
    expectation.needs_only_roster =
        !roster->has_passed || planner->plan->check->runner != RUNNER_NONE;
    add_view(planner, view, model, expectation);
    return true;
}

/* For when the base cannot tell which tests bind: the reference's view must pass as far as the
 * reference itself does. A principal has accepted the reference, so no builder has a say in that.
 */
static bool require_as_the_reference(const Planner *planner, Error *error) {
    LazyTree *reference = planner->views->sources->reference;
    const TestRoster *roster = NULL;
    if (!take_roster(planner, reference, &roster, error))
        return false;
    if (!has_any_pass(roster))
        return require_whole_view(planner, VIEW_OF_REFERENCE, error);
    return require_as_far_as(planner, VIEW_OF_REFERENCE, reference, roster, error);
}

/* Plans the view of this kind. `of_base` is the same view of the base. If nothing passes there, the
 * view is out of date and is skipped; otherwise `binds` is set. */
static bool plan_older_view(const Planner *planner, ViewKind kind, LazyTree *of_base, bool *binds,
                            Error *error) {
    const TestRoster *roster = NULL;
    if (!take_roster(planner, of_base, &roster, error))
        return false;
    if (!has_any_pass(roster) && !ended_in_error(roster))
        return true;

    *binds = true;
    if (has_any_pass(roster))
        return require_as_far_as(planner, kind, of_base, roster, error);
    if (kind == VIEW_OF_REFERENCE)
        return require_as_the_reference(planner, error);
    return require_whole_view(planner, kind, error);
}

/* What has been merged since the reference is a builder's work too. The view with the reference's
 * harness keeps a builder from using a hook that an earlier change has landed. The view with the
 * reference's tests does the same for a test that was weakened or replaced, or added as a hook. */
static bool plan_older_views(const Planner *planner, Error *error) {
    Views *views = planner->views;
    LazyTree *base_as_it_is = NULL;
    LazyTree *base_with_old_harness = NULL;
    LazyTree *base_with_old_tests = NULL;
    bool binds = false;
    if (views->sources->base == views->sources->reference)
        return true;

    /* If nothing passes on the base, ask the reference. Otherwise code that stops working once it
     * is merged would free the next change from all tests. */
    if (planner->base_roster && !has_any_pass(planner->base_roster))
        return require_as_the_reference(planner, error);
    if (!views_of_base(views, VIEW_OF_BASE, planner->keeps_build, &base_as_it_is, error))
        return false;
    if (!views_of_base(views, VIEW_PINNED, planner->keeps_build, &base_with_old_harness, error))
        return false;
    if (!views_of_base(views, VIEW_OF_REFERENCE, planner->keeps_build, &base_with_old_tests, error))
        return false;

    const bool has_new_harness =
        !digest_equal(&base_with_old_harness->digest, &base_as_it_is->digest);
    const bool has_new_tests =
        !digest_equal(&base_with_old_tests->digest, &base_with_old_harness->digest);
    if (has_new_harness) {
        if (!plan_older_view(planner, VIEW_PINNED, base_with_old_harness, &binds, error))
            return false;
    }

    if (has_new_harness || has_new_tests) {
        if (!plan_older_view(planner, VIEW_OF_REFERENCE, base_with_old_tests, &binds, error))
            return false;
    }

    if (binds || !has_new_harness)
        return true;
    /* Without this run, the check would pass only under a harness that no principal has seen. */
    return require_whole_view(planner, VIEW_PINNED, error);
}

static bool plan_visible(Planner *planner, Error *error) {
    Views *views = planner->views;
    PinSources *sources = views->sources;
    Expectation *shipped = &planner->plan->runs.items[0].expectation;
    TreeContents snapshot;
    TreeContents base;
    TreeContents reference;
    if (!planner->plan->has_roster && views->are_all_same)
        return true;
    if (!views_contents(views, sources->snapshot, &snapshot, error))
        return false;
    if (!views_contents(views, sources->base, &base, error))
        return false;
    if (!views_contents(views, sources->reference, &reference, error))
        return false;

    shipped->pinned.has_no_pinned_test =
        planner->plan->check->in_workspace && snapshot.has_tests && !reference.has_tests;
    if (!base.is_empty) {
        if (!take_base_roster(planner, error))
            return false;
    }

    /* A new project has nothing to put back. It may still have a roster, since tests such as
     * doctests can lie in files that are not pinned. */
    const bool has_named_tests = has_passing_test(planner->base_roster);
    const bool has_pinned_files = base.has_pinned_files || reference.has_pinned_files;
    if (!has_pinned_files && !has_named_tests && !views->are_all_same)
        return true;
    if (!plan_excuses(planner, shipped, error))
        return false;
    if (!plan_view_of_base(planner, base.has_tests, error))
        return false;

    const bool has_runner = planner->plan->check->runner != RUNNER_NONE;
    const bool is_new_project = !reference.has_pinned_files || (has_runner && !reference.has_tests);
    if (is_new_project)
        return true;
    return plan_older_views(planner, error);
}

/* Finds the reference's tests that the base still passes without the bridge; the others are out of
 * date. How the base does across the bridge is ignored, or code that begins to forge results once
 * it is merged would free the next change from those tests. */
static bool find_current_tests(const Planner *planner, const TestRoster **current, Error *error) {
    const PinSources *sources = planner->views->sources;
    LazyTree *oldest = NULL;
    const TestRoster *roster = NULL;
    if (sources->base == sources->reference || sources->for_bridge != sources->reference)
        return true;
    if (!views_of_base(planner->views, VIEW_OF_REFERENCE, planner->keeps_build, &oldest, error))
        return false;
    if (!take_roster(planner, oldest, &roster, error))
        return false;
    if (has_passing_test(roster))
        *current = roster;
    return true;
}

static bool plan_crossing(const Planner *planner, Error *error) {
    Pool *pool = planner->views->pool;
    CheckPlan *plan = planner->plan;
    const PinSources *sources = planner->views->sources;
    if (!crossing_is_planned(plan->check, planner->base_runs->options))
        return true;

    CrossingPlan *crossing = POOL_NEW(pool, CrossingPlan);
    plan->crossing = crossing;
    if (!crossing_plan(planner->base_runs, plan->check, sources->for_bridge, crossing, error))
        return false;

    /* To find the tests that cross, crossing_plan has run them on the pinned snapshot. If that is
     * this snapshot, they need no second run. */
    if (crossing->tests.count == 0 || sources->for_bridge == sources->snapshot)
        return true;
    if (!crossing_confirm(plan->check, sources->for_bridge, crossing, error))
        return false;

    PlannedRun run = {.base = sources->for_bridge, .expectation = expect_nothing(planner)};
    run.expectation.crossing = &crossing->selected;
    run.expectation.roster = crossing->found;
    run.expectation.needs_only_roster = true;
    if (!find_current_tests(planner, &run.expectation.current, error))
        return false;

    VEC_PUSH(pool, &plan->runs, run);
    return true;
}

bool check_plan_make(Views *views, BaseRuns *base_runs, const Check *check, CheckPlan *plan,
                     Error *error) {
    const PinSources *sources = views->sources;
    Planner planner = {.views = views,
                       .base_runs = base_runs,
                       .plan = plan,
                       .keeps_build = may_keep_build(check),
                       .pinned = {.pinning = sources->options->pinning,
                                  .reference = sources->reference->digest,
                                  .proven = sources->proven->digest}};
    if (check->imports.count > 0 && sources->for_bridge != sources->reference)
        planner.pinned.own_pin = sources->for_bridge->digest;
    *plan = (CheckPlan){.check = check, .has_roster = check_has_roster(check)};

    /* The first run is always of the snapshot as it ships. */
    VEC_PUSH(views->pool, &plan->runs, (PlannedRun){.expectation = expect_nothing(&planner)});
    /* Across the bridge, the tests and the harness are the reference's anyway. */
    if (check->isolation == ISOLATION_SPLIT && !base_runs->options->is_bare)
        return true;
    if (is_given_by_principal(check))
        return plan_principals_tests(&planner, error);
    if (!plan_visible(&planner, error))
        return false;
    return plan_crossing(&planner, error);
}
