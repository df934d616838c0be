#include "examiner/reference/run_envs.h"

static RunEnv *run_env_of(const RunEnvs *run_envs, const SnapshotView *view) {
    return view ? map_get(&run_envs->of_views, view->view.patch.text) : run_envs->shipped;
}

static bool open_for_view(RunEnvs *run_envs, const SnapshotView *view, Error *error) {
    const size_t count = run_envs->options->project->baseline.checks.count;
    Tree *tagged = POOL_NEW(run_envs->running, Tree);
    *tagged = *view->view.tree;
    tagged->repository = NULL;
    tagged->tag = run_envs->shipped->stage.tag;

    RunOptions options = *run_envs->options;
    options.workspace = tagged;
    /* No check is chosen: the snapshot's own run environment has found all that they need. */
    options.chosen = pool_alloc(run_envs->running, count, sizeof(bool));
    options.on_snapshot = NULL;

    RunEnv *run_env = POOL_NEW(run_envs->running, RunEnv);
    if (!run_env_open(run_envs->running, run_envs->pool, &options, NULL, run_env, error))
        return false;

    map_put(run_envs->running, &run_envs->of_views, view->view.patch.text, run_env);
    return true;
}

bool run_envs_prepare(RunEnvs *run_envs, const SnapshotView *view, bool *is_set_up, Error *error) {
    if (!run_env_of(run_envs, view)) {
        if (!open_for_view(run_envs, view, error))
            return false;
    }
    *is_set_up = !setup_failure(&run_env_of(run_envs, view)->steps);
    return true;
}

bool run_envs_run(RunEnvs *run_envs, const SnapshotView *view, const RunEnvTasks *tasks, Run *run,
                  Error *error) {
    SCOPED_POOL(local);
    const Checks *checks = &run_envs->options->project->baseline.checks;
    bool *chosen = pool_alloc(local, checks->count, sizeof(bool));
    Trials *earlier = pool_alloc(local, checks->count, sizeof(Trials));
    const Expectation **expectations = pool_alloc(local, checks->count, sizeof(Expectation *));
    RunOptions options = *run_envs->options;
    bool is_set_up = false;
    *run = (Run){0};

    EACH (task, *tasks) {
        const ptrdiff_t place = task->check - checks->items;
        chosen[place] = true;
        expectations[place] = task->expectation;
        if (task->earlier)
            earlier[place] = *task->earlier;
        else if (options.earlier)
            earlier[place] = options.earlier[place];
        if (task->is_off_record)
            options.on_trial = NULL;
    }

    options.chosen = chosen;
    options.earlier = earlier;
    options.expectations = expectations;
    if (!run_envs_prepare(run_envs, view, &is_set_up, error))
        return false;

    const bool has_run = run_checks_in(run_envs->pool, &options, run_env_of(run_envs, view),
                                       run_envs->store, run, error);
    if (run_envs->hidden_began == 0)
        run_envs->hidden_began = run->hidden_began;
    return has_run;
}

bool run_envs_run_one(RunEnvs *run_envs, const SnapshotView *view, RunEnvTask task,
                      CheckRun *result, Error *error) {
    Run run;
    if (!run_envs_run(run_envs, view, &(RunEnvTasks){.items = &task, .count = 1}, &run, error))
        return false;
    *result = run.checks.items[0];
    return true;
}

const Digest *run_envs_digest(const RunEnvs *run_envs, const SnapshotView *view) {
    return &run_env_of(run_envs, view)->snapshot.digest;
}
