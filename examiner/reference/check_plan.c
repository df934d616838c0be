#include "examiner/reference/check_plan.h"

typedef struct {
    Views *views;
    BaseRuns *base_runs;
    CheckPlan *plan;
    bool keeps_build;
    PinnedRun pinned;
    const TestRoster *base_roster; /* or NULL */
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
    return (Expectation){.pinned = planner->pinned};
}

static bool is_snapshot_itself(const SnapshotView *view) {
    return view->view.patch.text[0] == '\0';
}

static bool names_a_pass(const TestRoster *roster) {
    return roster && test_roster_count(roster, TEST_PASSED) > 0;
}

static bool has_view(const PlannedRun *run, const SnapshotView *view) {
    if (!run->view)
        return is_snapshot_itself(view);
    return digest_equal(&run->view->view.patch, &view->view.patch);
}

/* Another roster may name other tests, which a pass of the same tree has not shown. */
static bool is_planned(const CheckPlan *plan, const SnapshotView *view, const TestRoster *roster) {
    const bool has_names = names_a_pass(roster);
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

static bool bind_wholly(const Planner *planner, ViewKind kind, Error *error) {
    const SnapshotView *view = NULL;
    if (!views_of_snapshot(planner->views, kind, planner->keeps_build, &view, error))
        return false;
    add_view(planner, view, NULL, expect_nothing(planner));
    return true;
}

/* A check with no file of its own runs the repository's tests, which follow the work. */
static bool plan_given(const Planner *planner, Error *error) {
    const ViewKind kind = check_has_files(planner->plan->check) ? VIEW_OF_HELPERS : VIEW_PINNED;
    return bind_wholly(planner, kind, error);
}

static bool take_roster(const Planner *planner, LazyTree *tree, const TestRoster **roster,
                        Error *error) {
    TestRoster *taken = NULL;
    if (!base_runs_get(planner->base_runs, planner->plan->check, tree, &taken, error))
        return false;
    *roster = taken;
    return true;
}

/* Such a run says nothing of the tree, so it must not free a change from anything. */
static bool has_erred(const TestRoster *roster) {
    return roster->runs == 0 && !roster->is_unbuilt;
}

static bool has_any_pass(const TestRoster *roster) {
    return roster->has_passed || names_a_pass(roster);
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

static bool take_base_roster(Planner *planner, Error *error) {
    Views *views = planner->views;
    LazyTree **base = &planner->plan->runs.items[0].base;
    if (!planner->plan->has_roster || views->sources->base == views->sources->snapshot)
        return true;
    return views_of_base(views, VIEW_OF_BASE, planner->keeps_build, base, error) &&
           take_roster(planner, *base, &planner->base_roster, error);
}

/* The base's own tests bind always: a command that fails on the base is the builder's task. */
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
    if (has_tests && roster && has_erred(roster) &&
        !take_roster(planner, planner->views->sources->reference, &on_view.skips, error))
        return false;
    if (is_snapshot_itself(view)) {
        shipped->expectation = on_view;
        return true;
    }
    shipped->expectation.floor = roster;
    const bool has_empty_roster = roster && roster->runs > 0 && roster->tests.count == 0;
    /* With the first tests' harness left out, a runner might find nothing to run, and fail. */
    const bool are_first_tests =
        plan->check->runner != RUNNER_NONE && has_empty_roster && !has_tests;
    if (!are_first_tests)
        add_view(planner, view, shipped->base, on_view);
    return true;
}

/* A view with anything of the reference's may be out of date, so it binds only as far as `model`
 * passes it. */
static bool bind_as_far_as(const Planner *planner, ViewKind kind, LazyTree *model,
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

/* For when the base cannot tell what binds. The reference is no builder's work. */
static bool bind_as_the_reference(const Planner *planner, Error *error) {
    LazyTree *reference = planner->views->sources->reference;
    const TestRoster *roster = NULL;
    if (!take_roster(planner, reference, &roster, error))
        return false;
    if (!has_any_pass(roster))
        return bind_wholly(planner, VIEW_OF_REFERENCE, error);
    return bind_as_far_as(planner, VIEW_OF_REFERENCE, reference, roster, error);
}

/* Sets `binds` if the view does. */
static bool plan_older_view(const Planner *planner, ViewKind kind, LazyTree *of_base, bool *binds,
                            Error *error) {
    const TestRoster *roster = NULL;
    if (!take_roster(planner, of_base, &roster, error))
        return false;
    *binds |= has_any_pass(roster) || has_erred(roster);
    if (has_any_pass(roster))
        return bind_as_far_as(planner, kind, of_base, roster, error);
    if (!has_erred(roster))
        return true;
    if (kind == VIEW_OF_REFERENCE)
        return bind_as_the_reference(planner, error);
    return bind_wholly(planner, kind, error);
}

/* What has been merged since the reference is the builder's work. The pinned view keeps it from
 * using a hook that it has landed before, and the reference's from using a test that it has
 * weakened or replaced before. A test that it has added can be a hook too. */
static bool plan_older_views(const Planner *planner, Error *error) {
    Views *views = planner->views;
    LazyTree *own = NULL;
    LazyTree *pinned = NULL;
    LazyTree *oldest = NULL;
    bool binds = false;
    if (views->sources->base == views->sources->reference)
        return true;
    /* Else code that stops working once it is merged would free the next change from all tests. */
    if (planner->base_roster && !has_any_pass(planner->base_roster))
        return bind_as_the_reference(planner, error);
    if (!views_of_base(views, VIEW_OF_BASE, planner->keeps_build, &own, error) ||
        !views_of_base(views, VIEW_PINNED, planner->keeps_build, &pinned, error) ||
        !views_of_base(views, VIEW_OF_REFERENCE, planner->keeps_build, &oldest, error))
        return false;
    const bool has_new_harness = !digest_equal(&pinned->digest, &own->digest);
    const bool has_new_tests = !digest_equal(&oldest->digest, &pinned->digest);
    if (has_new_harness && !plan_older_view(planner, VIEW_PINNED, pinned, &binds, error))
        return false;
    if ((has_new_harness || has_new_tests) &&
        !plan_older_view(planner, VIEW_OF_REFERENCE, oldest, &binds, error))
        return false;
    /* Else nothing would be left but a harness that no principal has seen. */
    return binds || !has_new_harness || bind_wholly(planner, VIEW_PINNED, error);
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
    if (!views_contents(views, sources->snapshot, &snapshot, error) ||
        !views_contents(views, sources->base, &base, error) ||
        !views_contents(views, sources->reference, &reference, error))
        return false;
    shipped->pinned.has_no_pinned_test =
        planner->plan->check->in_workspace && snapshot.has_tests && !reference.has_tests;
    if (!base.is_empty && !take_base_roster(planner, error))
        return false;
    /* In a new project there is nothing to put back. But tests, such as doctests, can lie in files
     * that are not pinned. */
    const bool has_named_tests = names_a_pass(planner->base_roster);
    const bool has_pinned_files = base.has_pinned_files || reference.has_pinned_files;
    if (!has_pinned_files && !has_named_tests && !views->are_all_same)
        return true;
    if (!plan_excuses(planner, shipped, error) ||
        !plan_view_of_base(planner, base.has_tests, error))
        return false;
    const bool is_new_project =
        !reference.has_pinned_files ||
        (planner->plan->check->runner != RUNNER_NONE && !reference.has_tests);
    return is_new_project || plan_older_views(planner, error);
}

/* A test of the reference is out of date if the base fails it without the bridge. How the base does
 * across it counts for nothing, or code that begins to forge once it is merged would be free. */
static bool find_current_tests(const Planner *planner, const TestRoster **current, Error *error) {
    const PinSources *sources = planner->views->sources;
    LazyTree *oldest = NULL;
    const TestRoster *roster = NULL;
    if (sources->base == sources->reference || sources->for_bridge != sources->reference)
        return true;
    if (!views_of_base(planner->views, VIEW_OF_REFERENCE, planner->keeps_build, &oldest, error) ||
        !take_roster(planner, oldest, &roster, error))
        return false;
    if (names_a_pass(roster))
        *current = roster;
    return true;
}

static bool plan_crossing(const Planner *planner, Error *error) {
    Pool *pool = planner->views->pool;
    CheckPlan *plan = planner->plan;
    const PinSources *sources = planner->views->sources;
    if (!crossing_is_planned(plan->check, planner->base_runs->options))
        return true;
    CrossingPlan *crossing = plan->crossing = POOL_NEW(pool, CrossingPlan);
    if (!crossing_plan(planner->base_runs, plan->check, sources->for_bridge, crossing, error))
        return false;
    if (crossing->tests.count == 0 || sources->for_bridge == sources->snapshot)
        return true;
    if (!crossing_confirm(plan->check, sources->for_bridge, crossing, error))
        return false;
    PlannedRun run = {.base = sources->for_bridge, .expectation = expect_nothing(planner)};
    run.expectation.crossing = &crossing->of_those;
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
    VEC_PUSH(views->pool, &plan->runs, (PlannedRun){.expectation = expect_nothing(&planner)});
    /* Across the bridge, the tests and the harness are the reference's anyway. */
    if (check->isolation == ISOLATION_SPLIT && !base_runs->options->is_bare)
        return true;
    if (is_given_by_principal(check))
        return plan_given(&planner, error);
    return plan_visible(&planner, error) && plan_crossing(&planner, error);
}
