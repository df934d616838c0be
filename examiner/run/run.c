#include "examiner/run/run.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "ledger/check_output.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

enum { WATCHER_MILLISECONDS = 100, PREPARED_AHEAD = 2 };

/* A check that has been started and is not yet decided. */
typedef struct {
    JobHandle job_handle;
    CheckRun *run;
    Series series;
    Pool *output_pool;
    bool shared_its_code; /* in any of its trials */
    bool is_running;      /* false while its cells are being made, or wait for their turn */
} Slot;

typedef struct {
    Pool *pool;
    const RunOptions *options;
    Store *store;
    Run *run;
    RunEnv *run_env;
    VEC(Slot) slots; /* in the order of their checks */
    size_t started;  /* these three count checks */
    size_t done;
    size_t without_cell;
    Error cell_error; /* why the latest check that got no cell got none */
} Scheduler;

static void release_slot(Slot *slot) {
    sandbox_release(&slot->job_handle);
    pool_release(slot->output_pool);
}

static void release_slots(void *opaque) {
    Scheduler *scheduler = opaque;
    EACH (slot, scheduler->slots)
        release_slot(slot);
}

static bool prepare_trial(Pool *pool, const Scheduler *scheduler, Series *series, CheckRun *run,
                          Job *job, Error *error) {
    if (!series_job(pool, scheduler->run_env, series, job, error))
        return false;
    const uint64_t edition =
        scheduler->options->is_first_edition ? EXAMINER_FIRST_EDITION : EXAMINER_NEWEST_EDITION;
    run->evidence = (Evidence){.check = &run->check->label,
                               .edition = edition,
                               .isolation = job->settings.isolation,
                               .limits = job->settings.limits,
                               .tag = scheduler->run_env->stage.tag};
    return true;
}

/* Has the cells of the next trial made ahead of time. Its command waits for release_held_jobs. */
static bool submit_trial(const Scheduler *scheduler, Slot *slot, Error *error) {
    SCOPED_POOL(local);
    Job job;
    sandbox_release(&slot->job_handle);
    slot->is_running = false;
    if (!prepare_trial(local, scheduler, &slot->series, slot->run, &job, error))
        return false;
    job.settings.is_held = true;
    return sandbox_submit(scheduler->run_env->sandbox, &job, &slot->job_handle, error);
}

static const Expectation *expectation_of(const RunOptions *options, const Check *check) {
    if (!options->expectations)
        return NULL;
    return options->expectations[check - options->project->baseline.checks.items];
}

static bool start_next(Scheduler *scheduler, Error *error) {
    const RunOptions *options = scheduler->options;
    Slot slot = {.job_handle = {-1, -1},
                 .run = &scheduler->run->checks.items[scheduler->started],
                 .output_pool = POOL_NEW(scheduler->pool, Pool)};
    scheduler->started++;
    const Check *check = slot.run->check;
    const ptrdiff_t index = check - options->project->baseline.checks.items;
    slot.series = series_start(scheduler->pool, slot.output_pool, check,
                               options->earlier ? &options->earlier[index] : NULL);
    slot.series.expectation = expectation_of(options, check);
    if (options->confirmations)
        slot.series.confirmations = options->confirmations[index];

    VEC_PUSH(scheduler->pool, &scheduler->slots, slot);
    return submit_trial(scheduler, &scheduler->slots.items[scheduler->slots.count - 1], error);
}

/* Lets the first `at_once` slots run, but never a hidden check beside a visible one. Cells share
 * the system's files. By locking one of those, the builder's code could signal a hidden input to a
 * check whose output the builder reads. */
static bool release_held_jobs(Scheduler *scheduler, Error *error) {
    for (size_t i = 0; i < scheduler->slots.count && i < scheduler->options->at_once; i++) {
        Slot *slot = &scheduler->slots.items[i];
        const bool is_hidden = slot->run->check->label.hidden;
        const bool first_is_hidden = scheduler->slots.items[0].run->check->label.hidden;
        if (is_hidden != first_is_hidden)
            break;
        if (is_hidden && scheduler->run->hidden_began == 0)
            scheduler->run->hidden_began = clock_ticks();
        if (!slot->is_running && !sandbox_start_held(&slot->job_handle, error))
            return false;
        slot->is_running = true;
    }
    return true;
}

static bool finish_check(Scheduler *scheduler, CheckRun *run, const Series *series, Error *error) {
    const Outcome *outcome = &series->outcome;
    const Buf *output = &series->output;
    Evidence *evidence = &run->evidence;
    if (scheduler->store &&
        !output_put(scheduler->store, &run->check->label, output, &evidence->output, error))
        return false;

    series_describe(series, evidence);
    run->cases = series->cases;
    run->against_base = series->against_base;
    if (scheduler->options->keeps_outputs) {
        run->output = buf_new(scheduler->pool);
        buf_add(&run->output, output->data, output->size);
        evidence->output = digest_of(output->data, output->size);
    }
    run->words = text_excerpt(scheduler->pool, output->data, output->size);

    run->is_done = true;
    scheduler->done++;
    if (outcome->cause == CAUSE_SANDBOX) {
        scheduler->without_cell++;
        scheduler->cell_error = outcome->detail;
    }
    return true;
}

/* Gives every check an error that names the failed step of setup. A builder may read a visible
 * check's output, so the output of a step with secrets is not quoted there. */
static bool fail_all_for_setup(Scheduler *scheduler, const StepRun *failed, Error *error) {
    static const char ON_VIEW[] =
        " on the pinned view. If the tests must change with the code, ask "
        "a principal to run `warrant pin`";
    EACH (run, scheduler->run->checks) {
        SCOPED_POOL(local);
        const Expectation *expectation = expectation_of(scheduler->options, run->check);
        Series series = {.check = run->check,
                         .outcome = {.result = RESULT_ERROR,
                                     .cause = CAUSE_SETUP,
                                     .exit_status = -1,
                                     .started = clock_now()},
                         .output = buf_new(local)};
        Job job;
        const bool is_on_pinned_view = expectation && expectation->put_back;
        const bool has_secrets = failed->step->secrets.count > 0;
        buf_printf(&series.output, "warrant: step %zu of setup failed%s\n%s",
                   scheduler->run_env->steps.count, is_on_pinned_view ? ON_VIEW : "",
                   has_secrets ? "" : failed->words);
        if (expectation)
            series.against_base.pinned = pinned_run_copy(scheduler->pool, &expectation->pinned);
        if (!prepare_trial(local, scheduler, &series, run, &job, error))
            return false;
        if (!finish_check(scheduler, run, &series, error))
            return false;
    }
    return true;
}

static void remove_slot(Scheduler *scheduler, size_t index) {
    Slot *slot = &scheduler->slots.items[index];
    release_slot(slot);
    scheduler->slots.count--;
    memmove(slot, slot + 1, (scheduler->slots.count - index) * sizeof *slot);
}

/* Judges a trial that has ended. Then either submits the check's next trial or finishes the check.
 */
static bool finish_trial(Scheduler *scheduler, size_t index, Error *error) {
    const RunOptions *options = scheduler->options;
    Slot *slot = &scheduler->slots.items[index];
    if (!series_take(&slot->series, scheduler->run_env, &slot->job_handle, error))
        return false;

    /* If any trial ran the check's own code in the workspace's cell, the evidence must not claim
     * that the two were split. */
    slot->shared_its_code |= slot->series.outcome.shared_its_code;
    if (slot->shared_its_code)
        slot->run->evidence.isolation = ISOLATION_SHARED;
    if (options->on_trial &&
        !options->on_trial(options->context, &slot->run->evidence, &slot->series, error))
        return false;

    if (!series_is_decided(&slot->series))
        return submit_trial(scheduler, slot, error);
    if (!finish_check(scheduler, slot->run, &slot->series, error))
        return false;

    remove_slot(scheduler, index);
    return true;
}

/* Waits briefly, and finishes every trial that has ended. */
static bool finish_ended(Scheduler *scheduler, Error *error) {
    SCOPED_POOL(local);
    const size_t count = scheduler->slots.count;
    struct pollfd *events = pool_alloc(local, count, sizeof(struct pollfd));
    for (size_t i = 0; i < count; i++)
        events[i] =
            (struct pollfd){.fd = scheduler->slots.items[i].job_handle.channel, .events = POLLIN};
    if (poll(events, count, WATCHER_MILLISECONDS) < 0) {
        if (errno == EINTR)
            return true;
        return FAIL_ERRNO(error, "cannot wait for the checks");
    }

    /* Backwards, since removing a slot moves those after it. */
    for (size_t left = count; left > 0; left--) {
        const size_t index = left - 1;
        if (events[index].revents && !finish_trial(scheduler, index, error))
            return false;
    }
    return true;
}

static bool run_all(Scheduler *scheduler, Error *error) {
    const size_t total = scheduler->run->checks.count;
    while (scheduler->done < total) {
        if (!interrupt_check(error))
            return false;
        while (scheduler->started < total &&
               scheduler->slots.count < scheduler->options->at_once + PREPARED_AHEAD)
            if (!start_next(scheduler, error))
                return false;
        if (!release_held_jobs(scheduler, error))
            return false;
        if (scheduler->options->watcher && scheduler->slots.count > 0)
            scheduler->options->watcher(scheduler->done, total,
                                        scheduler->slots.items[0].run->check->label.id);
        if (!finish_ended(scheduler, error))
            return false;
    }

    /* If not one check got a cell, the fault is the machine's, and so the run as a whole fails. */
    if (total == 0 || scheduler->without_cell < total)
        return true;
    error_set(error, "%s", scheduler->cell_error.text);
    return stage_no_sandbox(error);
}

bool run_checks_in(Pool *pool, const RunOptions *options, RunEnv *run_env, Store *store, Run *run,
                   Error *error) {
    const Checks *checks = &options->project->baseline.checks;
    Scheduler scheduler = {
        .pool = pool, .options = options, .store = store, .run = run, .run_env = run_env};
    SCOPED_POOL(local);
    *run = (Run){.snapshot = run_env->snapshot, .steps = run_env->steps};
    for (size_t i = 0; i < checks->count; i++)
        if (options->chosen[i])
            VEC_PUSH(pool, &run->checks, (CheckRun){.check = &checks->items[i]});
    pool_defer(local, release_slots, &scheduler);

    const StepRun *failed = setup_failure(&run->steps);
    if (failed)
        return fail_all_for_setup(&scheduler, failed, error);
    return run_all(&scheduler, error);
}

bool run_checks(Pool *pool, const RunOptions *options, Store *store, Run *run, Error *error) {
    /* When this pool ends, it waits for the sandbox's processes and then removes the stage. */
    SCOPED_POOL(local);
    RunEnv run_env;
    *run = (Run){0};
    bool ran = false;
    if (run_env_open(local, pool, options, store, &run_env, error))
        ran = run_checks_in(pool, options, &run_env, store, run, error);
    if (options->watcher)
        options->watcher(0, 0, NULL);
    return ran;
}

bool run_has_failure(const Run *run) {
    EACH (check, run->checks)
        if (check->is_done && result_stands(check->evidence.result, check->evidence.cause))
            return true;
    return false;
}
