#include "examiner/run.h"

#include "base/clock.h"
#include "base/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

enum { WATCHER_MILLISECONDS = 100, PREPARED_AHEAD = 2 };

typedef struct {
    Ticket ticket;
    CheckRun *run;
    bool is_running; /* else its cells are being made, or wait for their turn */
} Slot;

typedef struct {
    Pool *pool;
    const RunOrder *order;
    Store *store;
    Run *run;
    Rig rig;
    VEC(Slot) slots; /* in the order of their checks */
    size_t started;
    size_t done;
    size_t without_cell;
    Error no_cell; /* why the latest of those had none */
} Runner;

static void release_slots(void *thing) {
    Runner *runner = thing;
    EACH (slot, runner->slots)
        sandbox_release(&slot->ticket);
}

static bool prepare_next(Pool *pool, Runner *runner, Job *job, CheckRun **next, Error *error) {
    *next = &runner->run->checks.items[runner->started++];
    const Check *check = (*next)->check;
    if (!rig_job(pool, &runner->rig, check, job, error))
        return false;
    (*next)->evidence = (Evidence){
        .check = &check->label, .isolation = job->terms.isolation, .limits = job->terms.limits};
    return true;
}

static bool start_next(Runner *runner, Error *error) {
    SCOPED_POOL(local);
    Slot slot = {0};
    Job job;
    if (!prepare_next(local, runner, &job, &slot.run, error))
        return false;
    job.terms.is_held = true;
    if (!sandbox_submit(runner->rig.sandbox, &job, &slot.ticket, error))
        return false;
    VEC_PUSH(runner->pool, &runner->slots, slot);
    return true;
}

/* No hidden check runs beside a visible one. Cells share the system's files, and through a lock on
 * one, the builder's code could signal a hidden input to a check whose output the builder reads. */
static bool give_turns(Runner *runner, Error *error) {
    for (size_t i = 0; i < runner->slots.count && i < runner->order->at_once; i++) {
        Slot *slot = &runner->slots.items[i];
        if (slot->run->check->label.hidden != runner->slots.items[0].run->check->label.hidden)
            break;
        if (!slot->is_running && !sandbox_let_go(&slot->ticket, error))
            return false;
        slot->is_running = true;
    }
    return true;
}

static bool conclude(Runner *runner, CheckRun *run, const TaskEnd *end, Error *error) {
    const Outcome *outcome = &end->outcome;
    Evidence *evidence = &run->evidence;
    if (runner->store &&
        !store_put(runner->store, end->output.data, end->output.size, &evidence->output, error))
        return false;
    evidence->result = outcome->result;
    evidence->cause = outcome->cause;
    evidence->exit_status = outcome->exit_status;
    evidence->signal = outcome->signal;
    evidence->started = outcome->started;
    evidence->milliseconds = outcome->milliseconds;
    evidence->had_cgroup = outcome->had_cgroup;
    run->words = text_excerpt(runner->pool, end->output.data, end->output.size);
    run->is_done = true;
    runner->done++;
    if (outcome->cause == CAUSE_SANDBOX) {
        runner->without_cell++;
        runner->no_cell = outcome->detail;
    }
    return true;
}

static Strings all_commands(Pool *pool, const Check *check) {
    Strings words = {0};
    VEC_PUSH(pool, &words, strings_join(pool, &check->command, " "));
    EACH (service, check->services) {
        VEC_PUSH(pool, &words, strings_join(pool, &service->run, " "));
        VEC_PUSH(pool, &words, strings_join(pool, &service->ready, " "));
    }
    return words;
}

static bool finish(Runner *runner, const Slot *slot, Error *error) {
    SCOPED_POOL(local);
    const Check *check = slot->run->check;
    const Strings commands = all_commands(local, check);
    Strings secrets = {0};
    TaskEnd end;
    EACH (secret, runner->rig.secrets)
        VEC_PUSH(local, &secrets, *secret);
    return task_fetch_secrets(local, &check->secrets, &secrets, error) &&
           task_collect(local, &slot->ticket, &commands, &secrets, &end, error) &&
           conclude(runner, slot->run, &end, error);
}

/* A builder may read a visible check's output, so a step with secrets is not quoted in it. */
static bool blame_setup(Runner *runner, const StepRun *failed, Error *error) {
    SCOPED_POOL(local);
    TaskEnd end = {.outcome = {.result = RESULT_ERROR,
                               .cause = CAUSE_SETUP,
                               .exit_status = -1,
                               .started = clock_now()},
                   .output = buf_new(local)};
    buf_printf(&end.output, "warrant: step %zu of setup failed\n%s", runner->rig.steps.count,
               failed->step->secrets.count > 0 ? "" : failed->words);
    while (runner->started < runner->run->checks.count) {
        CheckRun *next = NULL;
        Job job;
        if (!prepare_next(local, runner, &job, &next, error) ||
            !conclude(runner, next, &end, error))
            return false;
    }
    return true;
}

static bool finish_ended(Runner *runner, Error *error) {
    SCOPED_POOL(local);
    const size_t count = runner->slots.count;
    struct pollfd *events = pool_alloc(local, count, sizeof(struct pollfd));
    for (size_t i = 0; i < count; i++)
        events[i] = (struct pollfd){runner->slots.items[i].ticket.channel, POLLIN, 0};
    if (poll(events, count, WATCHER_MILLISECONDS) < 0)
        return errno == EINTR || FAIL_ERRNO(error, "cannot wait for the checks");
    for (size_t i = count; i-- > 0;) {
        Slot *slot = &runner->slots.items[i];
        if (!events[i].revents)
            continue;
        if (!finish(runner, slot, error))
            return false;
        sandbox_release(&slot->ticket);
        memmove(slot, slot + 1, (--runner->slots.count - i) * sizeof *slot);
    }
    return true;
}

static bool run_all(Runner *runner, Error *error) {
    const size_t total = runner->run->checks.count;
    while (runner->done < total) {
        if (!interrupt_check(error))
            return false;
        while (runner->started < total &&
               runner->slots.count < runner->order->at_once + PREPARED_AHEAD)
            if (!start_next(runner, error))
                return false;
        if (!give_turns(runner, error))
            return false;
        if (runner->order->watcher && runner->slots.count > 0)
            runner->order->watcher(runner->done, total,
                                   runner->slots.items[0].run->check->label.id);
        if (!finish_ended(runner, error))
            return false;
    }
    if (total == 0 || runner->without_cell < total)
        return true;
    error_set(error, "%s", runner->no_cell.text);
    return stage_no_sandbox(error);
}

bool run_checks(Pool *pool, const RunOrder *order, Store *store, Run *run, Error *error) {
    const Checks *checks = &order->project->baseline.checks;
    Runner runner = {.pool = pool, .order = order, .store = store, .run = run};
    /* Its end cancels the jobs, then waits for the sandbox, then removes the stage. */
    SCOPED_POOL(local);
    *run = (Run){0};
    for (size_t i = 0; i < checks->count; i++)
        if (order->chosen[i])
            VEC_PUSH(pool, &run->checks, (CheckRun){.check = &checks->items[i]});
    bool ran = rig_open(local, pool, order, store, &runner.rig, error);
    run->snapshot = runner.rig.snapshot;
    run->steps = runner.rig.steps;
    pool_defer(local, release_slots, &runner);
    if (ran && setup_failure(&run->steps))
        ran = blame_setup(&runner, setup_failure(&run->steps), error);
    else if (ran)
        ran = run_all(&runner, error);
    if (order->watcher)
        order->watcher(runner.done, run->checks.count, NULL);
    return ran;
}
