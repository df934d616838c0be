#include "examiner/reference/pinned_run.h"

#include "examiner/bridge/test_side.h"
#include "examiner/reference/flaky.h"
#include "examiner/reference/run_envs.h"

/* How often a failed check runs again after its failing tests were found to be flaky. */
enum { MOST_RETRIES = 3 };

typedef struct {
    CheckRun *result;
    CheckPlan *plan; /* NULL for a check that is not pinned */
    size_t next;     /* the index of the plan's next run */
} Progress;

typedef struct {
    Pool *pool;
    RunEnvs run_envs;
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

static RunEnvTask task_of(const Progress *progress) {
    RunEnvTask task = {.check = progress->result->check};
    if (progress->plan)
        task.expectation = &next_run(progress)->expectation;
    /* Later runs use the first run's seeds, so a replay needs only the seeds in the evidence. */
    if (progress->next > 0)
        task.earlier = &progress->result->evidence.trials;
    return task;
}

static bool retry_if_flaky(PinnedRunner *runner, const Progress *progress, CheckRun *run,
                           Error *error) {
    const RunEnvTask task = task_of(progress);
    BaseRuns *base_runs =
        is_crossing(progress) ? &progress->plan->crossing->runs : &runner->base_runs;
    for (size_t i = 0; i < MOST_RETRIES && run->evidence.result == RESULT_FAIL; i++) {
        const FlakySearch search = {.run_envs = &runner->run_envs,
                                    .base_runs = base_runs,
                                    .run = next_run(progress),
                                    .task = task};
        bool is_explained = false;
        if (!flaky_explain(&search, &run->against_base.suspects, &is_explained, error))
            return false;
        if (!is_explained)
            return true;
        if (!run_envs_run_one(&runner->run_envs, next_view(progress), task, run, error))
            return false;
    }
    return true;
}

/* The check's result is that of its first run, unless a later run does not pass. */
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

static bool finish_run(PinnedRunner *runner, Progress *progress, CheckRun *run, Error *error) {
    if (progress->plan && progress->plan->has_roster) {
        const Digest *tree = run_envs_digest(&runner->run_envs, next_view(progress));
        if (!retry_if_flaky(runner, progress, run, error))
            return false;
        if (!is_crossing(progress)) {
            if (!base_runs_remember(&runner->base_runs, run, tree, error))
                return false;
        }
    }

    /* Ask before take_result, which moves on to the next run. */
    const TestReport *bridged = progress->plan && is_crossing(progress) ? &run->cases : NULL;
    take_result(progress, run);
    CheckRun *result = progress->result;
    const bool has_passed = result->is_done && result->evidence.result == RESULT_PASS;
    const bool uses_bridge = result->check->imports.count > 0 && !runner->run_envs.options->is_bare;
    if (has_passed && progress->plan && uses_bridge)
        crossing_conclude(runner->run_envs.pool, progress->plan->crossing, bridged, result);
    return true;
}

static bool is_due(const Progress *progress, bool is_hidden) {
    return !progress->result->is_done && progress->result->check->label.hidden == is_hidden;
}

/* Runs together all the checks whose next run is on this view. */
static bool run_view(PinnedRunner *runner, const SnapshotView *view, bool is_hidden, Error *error) {
    SCOPED_POOL(local);
    VEC(Progress *) due = {0};
    RunEnvTasks tasks = {0};
    Run run;

    EACH (progress, runner->checks) {
        if (!is_due(progress, is_hidden) || next_view(progress) != view)
            continue;
        VEC_PUSH(local, &due, progress);
        VEC_PUSH(local, &tasks, task_of(progress));
    }

    const bool has_run = run_envs_run(&runner->run_envs, view, &tasks, &run, error);
    for (size_t i = 0; i < run.checks.count && i < due.count; i++) {
        CheckRun *check = &run.checks.items[i];
        if (has_run) {
            if (!finish_run(runner, due.items[i], check, error))
                return false;
        } else if (check->is_done) {
            /* The run broke off, but this check had ended, so its result is kept. */
            take_result(due.items[i], check);
        }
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

/* Runs the setup of the hidden checks' views before any hidden check. If a view's setup failed only
 * after the hidden checks had passed on the snapshot, that error would reveal the pass, and cost
 * the builder no attempt. */
static bool prepare_hidden(PinnedRunner *runner, Error *error) {
    EACH (progress, runner->checks) {
        bool is_set_up = true;
        if (!is_due(progress, true) || !progress->plan || progress->plan->runs.count == 1)
            continue;
        if (!run_envs_prepare(&runner->run_envs, progress->plan->runs.items[1].view, &is_set_up,
                              error))
            return false;
        /* Start with the view, so that the check ends there and never runs on the snapshot. */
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

static bool has_pinned_check(const RunOptions *options) {
    const Checks *checks = &options->project->baseline.checks;
    for (size_t i = 0; i < checks->count; i++)
        if (options->chosen[i] && check_is_pinned(&checks->items[i]))
            return true;
    return false;
}

/* Stages the tests that cross the bridge. This must wait for sources_find, which tells the snapshot
 * that they come from. */
static bool stage_tests(const PinSources *sources, RunEnv *run_env, Error *error) {
    if (!run_env->tests.tree)
        return true;
    if (!sources_open(sources, sources->for_bridge, error))
        return false;
    return run_env_stage_tests(run_env, sources->for_bridge->tree, error);
}

static bool run_with_views(Pool *running, Pool *pool, const RunOptions *options,
                           const PinOptions *pins, RunEnv *run_env, Store *store, Run *run,
                           Error *error) {
    const Checks *checks = &options->project->baseline.checks;
    /* Views are made from the bytes that were hashed, not from the workspace as it is now. */
    const LazyTree snapshot = {.digest = run_env->snapshot.digest, .tree = run_env->stage.unpacked};
    PinSources *sources = POOL_NEW(running, PinSources);
    Views *views = POOL_NEW(running, Views);
    PinnedRunner runner = {
        .pool = running,
        .run_envs = {.running = running,
                     .pool = pool,
                     .options = options,
                     .shipped = run_env,
                     .store = store},
        .base_runs = {
            .pool = running, .options = options, .sources = sources, .tag = run_env->stage.tag}};
    *run = (Run){.snapshot = run_env->snapshot, .steps = run_env->steps};

    for (size_t i = 0; i < checks->count; i++)
        if (options->chosen[i])
            VEC_PUSH(pool, &run->checks, (CheckRun){.check = &checks->items[i]});
    if (!sources_find(running, options->project, pins, &snapshot, sources, error))
        return false;
    if (!stage_tests(sources, run_env, error))
        return false;
    if (!views_start(running, sources, views, error))
        return false;
    if (!plan_all(&runner, views, run, error))
        return false;

    /* All visible checks run before any hidden one, since the builder reads their output. */
    if (!run_all(&runner, false, error))
        return false;
    if (!prepare_hidden(&runner, error))
        return false;

    const bool has_run = run_all(&runner, true, error);
    run->hidden_began = runner.run_envs.hidden_began;
    return has_run;
}

static bool open_and_run(Pool *running, Pool *pool, const RunOptions *options,
                         const PinOptions *pins, RunEnv *run_env, Store *store, Run *run,
                         Error *error) {
    if (!run_env_open(running, pool, options, store, run_env, error))
        return false;

    /* Read `pins` only now: `on_snapshot` may have filled it in during run_env_open. */
    const bool is_pinned = pins->pinning.pin > 0 && has_pinned_check(options);
    if (is_pinned && !setup_failure(&run_env->steps))
        return run_with_views(running, pool, options, pins, run_env, store, run, error);
    return run_checks_in(pool, options, run_env, store, run, error);
}

bool run_pinned(Pool *pool, const RunOptions *options, const PinOptions *pins, Store *store,
                Run *run, Error *error) {
    /* Freeing this pool waits for the sandboxes, then removes the staging folders. */
    SCOPED_POOL(running);
    RunEnv run_env;
    *run = (Run){0};
    const bool has_run = open_and_run(running, pool, options, pins, &run_env, store, run, error);
    if (options->watcher)
        options->watcher(0, 0, NULL);
    return has_run;
}
