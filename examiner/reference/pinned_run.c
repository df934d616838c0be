#include "examiner/reference/pinned_run.h"

#include "examiner/reference/flaky.h"
#include "examiner/reference/rigs.h"

/* How often a check runs again after tests that it failed for were found to be flaky. */
enum { MOST_RETRIES = 3 };

typedef struct {
    CheckRun *result;
    CheckPlan *plan; /* NULL for a check that is not pinned */
    size_t next;     /* among the plan's runs */
} Progress;

typedef struct {
    Pool *pool;
    Rigs rigs;
    BaseRuns base_runs;
    VEC(Progress) checks;
} PinnedRunner;

static const PlannedRun *next_run(const Progress *progress) {
    return progress->plan ? &progress->plan->runs.items[progress->next] : NULL;
}

static const SnapshotView *next_view(const Progress *progress) {
    return progress->plan ? next_run(progress)->view : NULL;
}

static bool is_crossing(const Progress *progress) {
    return next_run(progress)->expectation.crossing != NULL;
}

static RigTask task_of(const Progress *progress) {
    RigTask task = {.check = progress->result->check};
    if (progress->plan)
        task.expectation = &next_run(progress)->expectation;
    /* With the same seeds, a replay needs only those of the evidence. */
    if (progress->next > 0)
        task.earlier = &progress->result->evidence.trials;
    return task;
}

static bool retry_if_flaky(PinnedRunner *runner, const Progress *progress, CheckRun *run,
                           Error *error) {
    const RigTask task = task_of(progress);
    BaseRuns *base_runs =
        is_crossing(progress) ? &progress->plan->crossing->runs : &runner->base_runs;
    for (size_t i = 0; i < MOST_RETRIES && run->evidence.result == RESULT_FAIL; i++) {
        const FlakySearch search = {&runner->rigs, base_runs, next_run(progress), task};
        bool is_explained = false;
        if (!flaky_explain(&search, &run->against_base.suspects, &is_explained, error))
            return false;
        if (!is_explained)
            return true;
        if (!rigs_run_one(&runner->rigs, next_view(progress), task, run, error))
            return false;
    }
    return true;
}

static void take_result(Progress *progress, const CheckRun *run) {
    CheckRun *result = progress->result;
    const bool has_passed = run->evidence.result == RESULT_PASS;
    if (progress->next == 0 || !has_passed)
        *result = *run;
    else
        result->evidence.milliseconds += run->evidence.milliseconds;
    progress->next++;
    result->is_done =
        !has_passed || !progress->plan || progress->next == progress->plan->runs.count;
}

static bool follow_run(PinnedRunner *runner, Progress *progress, CheckRun *run, Error *error) {
    if (progress->plan && progress->plan->has_roster) {
        const Digest *tree = rigs_digest(&runner->rigs, next_view(progress));
        if (!retry_if_flaky(runner, progress, run, error))
            return false;
        if (!is_crossing(progress) && !base_runs_remember(&runner->base_runs, run, tree, error))
            return false;
    }
    const Cases *bridged = progress->plan && is_crossing(progress) ? &run->cases : NULL;
    take_result(progress, run);
    CheckRun *result = progress->result;
    const bool has_passed = result->is_done && result->evidence.result == RESULT_PASS;
    if (has_passed && progress->plan && result->check->imports.count > 0 &&
        !runner->rigs.order->is_bare)
        crossing_conclude(runner->rigs.pool, progress->plan->crossing, bridged, result);
    return true;
}

static bool is_due(const Progress *progress, bool is_hidden) {
    return !progress->result->is_done && progress->result->check->label.hidden == is_hidden;
}

/* Runs together all the checks whose next run is on this view. */
static bool run_view(PinnedRunner *runner, const SnapshotView *view, bool is_hidden, Error *error) {
    SCOPED_POOL(local);
    VEC(Progress *) due = {0};
    RigTasks tasks = {0};
    Run run;
    EACH (progress, runner->checks) {
        if (!is_due(progress, is_hidden) || next_view(progress) != view)
            continue;
        VEC_PUSH(local, &due, progress);
        VEC_PUSH(local, &tasks, task_of(progress));
    }
    const bool has_run = rigs_run(&runner->rigs, view, &tasks, &run, error);
    for (size_t i = 0; i < run.checks.count && i < due.count; i++) {
        CheckRun *check = &run.checks.items[i];
        if (!has_run && check->is_done)
            take_result(due.items[i], check);
        if (has_run && !follow_run(runner, due.items[i], check, error))
            return false;
    }
    return has_run;
}

static bool run_all(PinnedRunner *runner, bool is_hidden, Error *error) {
    EACH (progress, runner->checks)
        while (is_due(progress, is_hidden))
            if (!run_view(runner, next_view(progress), is_hidden, error))
                return false;
    return true;
}

/* A view's setup is tried first. If it failed only after hidden checks had passed on the snapshot,
 * that error would tell as much, and cost no attempt. */
static bool prepare_hidden(PinnedRunner *runner, Error *error) {
    EACH (progress, runner->checks) {
        bool is_set_up = true;
        if (!is_due(progress, true) || !progress->plan || progress->plan->runs.count == 1)
            continue;
        if (!rigs_prepare(&runner->rigs, progress->plan->runs.items[1].view, &is_set_up, error))
            return false;
        if (!is_set_up)
            progress->next = 1;
    }
    return true;
}

static bool plan_all(PinnedRunner *runner, Views *views, Run *run, Error *error) {
    EACH (result, run->checks) {
        Progress progress = {.result = result};
        if (check_is_pinned(result->check)) {
            progress.plan = POOL_NEW(runner->pool, CheckPlan);
            if (!check_plan_make(views, &runner->base_runs, result->check, progress.plan, error))
                return false;
        }
        VEC_PUSH(runner->pool, &runner->checks, progress);
    }
    return true;
}

static bool has_pinned_check(const RunOrder *order) {
    const Checks *checks = &order->project->baseline.checks;
    for (size_t i = 0; i < checks->count; i++)
        if (order->chosen[i] && check_is_pinned(&checks->items[i]))
            return true;
    return false;
}

/* Only now is it known which snapshot is the reference. */
static bool stage_tests(const PinSources *sources, Rig *rig, Error *error) {
    if (!rig->tests.tree)
        return true;
    return sources_open(sources, sources->for_bridge, error) &&
           test_side_stage(&rig->stage, &rig->steps, sources->for_bridge->tree, &rig->tests, error);
}

static bool run_with_views(Pool *running, Pool *pool, const RunOrder *order, const PinOrder *pins,
                           Rig *rig, Store *store, Run *run, Error *error) {
    const Checks *checks = &order->project->baseline.checks;
    /* Views are made from the bytes that were hashed, not from the workspace as it is now. */
    const LazyTree snapshot = {rig->snapshot.digest, rig->stage.unpacked};
    PinSources *sources = POOL_NEW(running, PinSources);
    Views *views = POOL_NEW(running, Views);
    PinnedRunner runner = {
        .pool = running,
        .rigs = {.running = running, .pool = pool, .order = order, .shipped = rig, .store = store},
        .base_runs = {.pool = running, .order = order, .sources = sources, .tag = rig->stage.tag}};
    *run = (Run){.snapshot = rig->snapshot, .steps = rig->steps};
    for (size_t i = 0; i < checks->count; i++)
        if (order->chosen[i])
            VEC_PUSH(pool, &run->checks, (CheckRun){.check = &checks->items[i]});
    if (!sources_find(running, order->project, pins, &snapshot, sources, error) ||
        !stage_tests(sources, rig, error))
        return false;
    if (!views_start(running, sources, views, error) || !plan_all(&runner, views, run, error))
        return false;
    /* No visible check runs after a hidden one, since the builder reads its output. */
    if (!run_all(&runner, false, error) || !prepare_hidden(&runner, error))
        return false;
    const bool has_run = run_all(&runner, true, error);
    run->hidden_began = runner.rigs.hidden_began;
    return has_run;
}

bool run_pinned(Pool *pool, const RunOrder *order, const PinOrder *pins, Store *store, Run *run,
                Error *error) {
    /* Its end waits for the sandboxes, then removes the stages. */
    SCOPED_POOL(local);
    Rig rig;
    *run = (Run){0};
    bool has_run = rig_open(local, pool, order, store, &rig, error);
    if (has_run && pins->pinning.pin > 0 && has_pinned_check(order) && !setup_failure(&rig.steps))
        has_run = run_with_views(local, pool, order, pins, &rig, store, run, error);
    else if (has_run)
        has_run = run_on_rig(pool, order, &rig, store, run, error);
    if (order->watcher)
        order->watcher(0, 0, NULL);
    return has_run;
}
