#include "examiner/run.h"

#include "base/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { WATCHER_MILLISECONDS = 100 };

typedef struct {
    Ticket ticket;
    CheckRun *run;
} Slot;

typedef struct {
    Pool *pool;
    const RunOrder *order;
    Store *store;
    Run *run;
    Stage stage;
    Sandbox *sandbox;
    VEC(Slot) slots;
    size_t started;
    size_t done;
    size_t without_cell;
    Error no_cell; /* why the latest of those had none */
} Runner;

static bool no_sandbox(Error *error) {
    error_add_context(error, "no sandbox");
    error_set_advice(
        error, "Cells need user namespaces and a new /proc. Ubuntu 24.04 allows them only with an "
               "AppArmor profile, and Docker only with --security-opt for seccomp and systempaths: "
               "see docs/cells.md. With --no-sandbox checks run unprotected, and gates refuse "
               "that evidence unless the policy allows it.");
    return FAIL_OPENLY(error);
}

static void release_slots(void *thing) {
    Runner *runner = thing;
    EACH (slot, runner->slots)
        sandbox_release(&slot->ticket);
}

static bool start_next(Runner *runner, Error *error) {
    CheckRun *next = &runner->run->checks.items[runner->started];
    const Check *check = next->check;
    Evidence *evidence = &next->evidence;
    *evidence =
        (Evidence){.check = &check->label, .isolation = check->isolation, .limits = check->limits};
    if (runner->order->is_bare) {
        evidence->isolation = ISOLATION_NONE;
        evidence->limits =
            (Limits){.timeout = check->limits.timeout, .output = check->limits.output};
    }
    Job job = {
        {evidence->isolation, check->label.network, check->in_workspace, evidence->limits, 0},
        check->label.id,
        check->command,
        check->env};
    Slot slot = {.run = next};
    if (!stage_view(&runner->stage, check->view, &job.terms.view, error) ||
        !sandbox_submit(runner->sandbox, &job, &slot.ticket, error))
        return false;
    VEC_PUSH(runner->pool, &runner->slots, slot);
    runner->started++;
    return true;
}

/* No hidden check runs beside a visible one. Cells share the system's files, and through a lock on
 * one, the builder's code could signal a hidden input to a check whose output the builder reads. */
static bool may_start_next(const Runner *runner) {
    if (runner->started == runner->run->checks.count ||
        runner->slots.count == runner->order->at_once)
        return false;
    return runner->slots.count == 0 ||
           runner->slots.items[0].run->check->label.hidden ==
               runner->run->checks.items[runner->started].check->label.hidden;
}

/* Why a check was stopped goes with its output, since it may name the command. */
static void add_ending(Buf *output, const Outcome *outcome) {
    if (outcome->result != RESULT_ERROR && outcome->signal == 0)
        return;
    if (output->size > 0 && output->data[output->size - 1] != '\n')
        buf_puts(output, "\n");
    if (outcome->result == RESULT_ERROR)
        buf_printf(output, "warrant: %s\n", outcome->detail.text);
    else
        buf_printf(output, "warrant: ended by signal %d (%s)\n", outcome->signal,
                   strsignal(outcome->signal));
}

static bool finish(Runner *runner, const Slot *slot, Error *error) {
    SCOPED_POOL(local);
    Evidence *evidence = &slot->run->evidence;
    Buf output = buf_new(local);
    Outcome outcome;
    sandbox_collect(&slot->ticket, &outcome);
    if (lseek(slot->ticket.output, 0, SEEK_SET) != 0 ||
        !fd_read(slot->ticket.output, evidence->limits.output, &output))
        return FAIL_ERRNO(error, "cannot read a check's output");
    add_ending(&output, &outcome);
    if (!store_put(runner->store, output.data, output.size, &evidence->output, error))
        return false;
    evidence->result = outcome.result;
    evidence->cause = outcome.cause;
    evidence->exit_status = outcome.exit_status;
    evidence->signal = outcome.signal;
    evidence->started = outcome.started;
    evidence->milliseconds = outcome.milliseconds;
    slot->run->words = text_excerpt(runner->pool, output.data, output.size);
    slot->run->is_done = true;
    runner->done++;
    if (outcome.cause == CAUSE_SANDBOX) {
        runner->without_cell++;
        runner->no_cell = outcome.detail;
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
        *slot = runner->slots.items[--runner->slots.count];
    }
    return true;
}

static bool run_all(Runner *runner, Error *error) {
    const size_t total = runner->run->checks.count;
    while (runner->done < total) {
        if (!interrupt_check(error))
            return false;
        while (may_start_next(runner))
            if (!start_next(runner, error))
                return false;
        if (runner->order->watcher && runner->slots.count > 0)
            runner->order->watcher(runner->done, total, runner->slots.items[0].run->check);
        if (!finish_ended(runner, error))
            return false;
    }
    if (runner->without_cell < total)
        return true;
    error_set(error, "%s", runner->no_cell.text);
    return no_sandbox(error);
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
    if (!stage_open(local, order->project, order->is_bare, &runner.stage, error) ||
        !stage_snapshot(&runner.stage, order->workspace, store, &run->snapshot, error))
        return false;
    if (!sandbox_start(local, &runner.stage.plan, &runner.sandbox, error))
        return no_sandbox(error);
    pool_defer(local, release_slots, &runner);
    const bool ran = run_all(&runner, error);
    if (order->watcher)
        order->watcher(runner.done, run->checks.count, NULL);
    return ran;
}
