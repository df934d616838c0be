/* The pinned tests that a known fix fails. A builder who does the same is denied for them. */
#include "cli/promise/task.h"
#include "cli/terminal.h"
#include "examiner/reference/check_plan.h"
#include "examiner/reference/pinned_run.h"
#include "gatekeeper/check_standing.h"

static NameSample tests_at_fault(const CheckRun *run) {
    return run->evidence.pinned ? run->evidence.pinned->tests : (NameSample){0};
}

/* The fix is held to the reference alone, since it may be older than what was merged after that. */
bool task_find_conflicts(Task *task, Error *error) {
    const Session *session = task->session;
    Pool *pool = session->call->pool;
    const Baseline *baseline = &session->project.baseline;
    const Pins *pins = &session->facts.pins.accepted;
    const Pin *latest = &pins->items[pins->count - 1];
    const PinOptions held_to = {.pinning = {.pin = latest->stamp.seq, .base = latest->snapshot},
                                .pins = *pins,
                                .store = &session->ledger->store,
                                .base = task->reference};

    Strings delivers = {0};
    VEC_PUSH(pool, &delivers, task->id);
    const bool *pending = pending_promises(pool, baseline, &session->facts, &delivers);
    bool *chosen = pool_alloc(pool, baseline->checks.count, sizeof(bool));
    bool has_any = false;
    EACH (check, baseline->checks) {
        const bool binds = check_has_roster(check) && !check_is_pending(check, pending);
        chosen[check - baseline->checks.items] = binds;
        has_any |= binds;
    }
    if (!has_any)
        return true;

    RunOptions options = {.project = &session->project,
                          .workspace = task->fix,
                          .chosen = chosen,
                          .watcher = terminal_watcher(false)};
    Run run;
    if (!call_jobs(session->call, &options.at_once, error))
        return false;
    if (!run_pinned(pool, &options, &held_to, NULL, &run, error))
        return FAIL_WITHIN(error, "trying the pinned tests on the fix");
    EACH (done, run.checks)
        if (done->evidence.result != RESULT_PASS)
            VEC_PUSH(pool, &task->conflicts,
                     (TaskConflict){.check = done->check->label.id, .tests = tests_at_fault(done)});
    return true;
}
