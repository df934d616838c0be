#include "examiner/reference/rigs.h"

static Rig *rig_of(const Rigs *rigs, const SnapshotView *view) {
    return view ? index_get(&rigs->of_views, view->view.patch.text) : rigs->shipped;
}

bool rigs_prepare(Rigs *rigs, const SnapshotView *view, bool *is_set_up, Error *error) {
    Rig *rig = rig_of(rigs, view);
    if (!rig) {
        const size_t count = rigs->order->project->baseline.checks.count;
        Tree *tagged = POOL_NEW(rigs->running, Tree);
        RunOrder order = *rigs->order;
        *tagged = *view->view.tree;
        tagged->repository = NULL;
        tagged->tag = rigs->shipped->stage.tag;
        order.workspace = tagged;
        /* The snapshot's own rig has found all that the checks need. */
        order.chosen = pool_alloc(rigs->running, count, sizeof(bool));
        order.on_snapshot = NULL;
        rig = POOL_NEW(rigs->running, Rig);
        if (!rig_open(rigs->running, rigs->pool, &order, NULL, rig, error))
            return false;
        index_put(rigs->running, &rigs->of_views, view->view.patch.text, rig);
    }
    *is_set_up = !setup_failure(&rig->steps);
    return true;
}

bool rigs_run(Rigs *rigs, const SnapshotView *view, const RigTasks *tasks, Run *run, Error *error) {
    SCOPED_POOL(local);
    const Checks *checks = &rigs->order->project->baseline.checks;
    bool *chosen = pool_alloc(local, checks->count, sizeof(bool));
    Trials *earlier = pool_alloc(local, checks->count, sizeof(Trials));
    const Expectation **expectations = pool_alloc(local, checks->count, sizeof(Expectation *));
    RunOrder order = *rigs->order;
    bool is_set_up = false;
    *run = (Run){0};
    EACH (task, *tasks) {
        const ptrdiff_t place = task->check - checks->items;
        chosen[place] = true;
        expectations[place] = task->expectation;
        if (task->earlier)
            earlier[place] = *task->earlier;
        else if (order.earlier)
            earlier[place] = order.earlier[place];
        if (task->is_off_record)
            order.on_trial = NULL;
    }
    order.chosen = chosen;
    order.earlier = earlier;
    order.expectations = expectations;
    if (!rigs_prepare(rigs, view, &is_set_up, error))
        return false;
    const bool has_run =
        run_on_rig(rigs->pool, &order, rig_of(rigs, view), rigs->store, run, error);
    if (rigs->hidden_began == 0)
        rigs->hidden_began = run->hidden_began;
    return has_run;
}

bool rigs_run_one(Rigs *rigs, const SnapshotView *view, RigTask task, CheckRun *result,
                  Error *error) {
    Run run;
    if (!rigs_run(rigs, view, &(RigTasks){.items = &task, .count = 1}, &run, error))
        return false;
    *result = run.checks.items[0];
    return true;
}

const Digest *rigs_digest(const Rigs *rigs, const SnapshotView *view) {
    return &rig_of(rigs, view)->snapshot.digest;
}
