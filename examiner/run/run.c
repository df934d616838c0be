#include "examiner/run/run.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "ledger/check_output.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

enum { WATCHER_MILLISECONDS = 100, PREPARED_AHEAD = 2 };

typedef struct {
    JobHandle job_handle;
    CheckRun *run;
    Series series;
    Pool *passing;        /* of its output */
    bool shared_its_code; /* in any of its trials */
    bool is_running;      /* else its cells are being made, or wait for their turn */
} Slot;

typedef struct {
    Pool *pool;
    const RunOptions *options;
    Store *store;
    Run *run;
    RunEnv *run_env;
    VEC(Slot) slots; /* in the order of their checks */
    size_t started;
    size_t done;
    size_t without_cell;
    Error no_cell; /* why the latest of those had none */
} Runner;

static void release_slot(Slot *slot) {
    sandbox_release(&slot->job_handle);
    pool_release(slot->passing);
}

static void release_slots(void *thing) {
    Runner *runner = thing;
    EACH (slot, runner->slots)
        release_slot(slot);
}

static bool prepare(Pool *pool, const Runner *runner, Series *series, CheckRun *run, Job *job,
                    Error *error) {
    if (!series_job(pool, runner->run_env, series, job, error))
        return false;
    const uint64_t edition =
        runner->options->is_first_edition ? EXAMINER_FIRST_EDITION : EXAMINER_NEWEST_EDITION;
    run->evidence = (Evidence){.check = &run->check->label,
                               .edition = edition,
                               .isolation = job->terms.isolation,
                               .limits = job->terms.limits,
                               .tag = runner->run_env->stage.tag};
    return true;
}

static bool submit(const Runner *runner, Slot *slot, Error *error) {
    SCOPED_POOL(local);
    Job job;
    sandbox_release(&slot->job_handle);
    slot->is_running = false;
    if (!prepare(local, runner, &slot->series, slot->run, &job, error))
        return false;
    job.terms.is_held = true;
    return sandbox_submit(runner->run_env->sandbox, &job, &slot->job_handle, error);
}

static const Expectation *expectation_of(const RunOptions *options, const Check *check) {
    if (!options->expectations)
        return NULL;
    return options->expectations[check - options->project->baseline.checks.items];
}

static bool start_next(Runner *runner, Error *error) {
    const RunOptions *options = runner->options;
    Slot slot = {.job_handle = {-1, -1},
                 .run = &runner->run->checks.items[runner->started++],
                 .passing = POOL_NEW(runner->pool, Pool)};
    const Check *check = slot.run->check;
    const ptrdiff_t place = check - options->project->baseline.checks.items;
    slot.series = series_start(runner->pool, slot.passing, check,
                               options->earlier ? &options->earlier[place] : NULL);
    slot.series.expectation = expectation_of(options, check);
    if (options->confirmations)
        slot.series.confirmations = options->confirmations[place];
    VEC_PUSH(runner->pool, &runner->slots, slot);
    return submit(runner, &runner->slots.items[runner->slots.count - 1], error);
}

/* No hidden check runs beside a visible one. Cells share the system's files, and through a lock on
 * one, the builder's code could signal a hidden input to a check whose output the builder reads. */
static bool give_turns(Runner *runner, Error *error) {
    for (size_t i = 0; i < runner->slots.count && i < runner->options->at_once; i++) {
        Slot *slot = &runner->slots.items[i];
        if (slot->run->check->label.hidden != runner->slots.items[0].run->check->label.hidden)
            break;
        if (slot->run->check->label.hidden && runner->run->hidden_began == 0)
            runner->run->hidden_began = clock_ticks();
        if (!slot->is_running && !sandbox_start_held(&slot->job_handle, error))
            return false;
        slot->is_running = true;
    }
    return true;
}

static bool conclude(Runner *runner, CheckRun *run, const Series *series, Error *error) {
    const Outcome *outcome = &series->outcome;
    const Buf *output = &series->output;
    Evidence *evidence = &run->evidence;
    if (runner->store &&
        !output_put(runner->store, &run->check->label, output, &evidence->output, error))
        return false;
    series_describe(series, evidence);
    run->cases = series->cases;
    run->against_base = series->against_base;
    if (runner->options->keeps_outputs) {
        run->output = buf_new(runner->pool);
        buf_add(&run->output, output->data, output->size);
        evidence->output = digest_of(output->data, output->size);
    }
    run->words = text_excerpt(runner->pool, output->data, output->size);
    run->is_done = true;
    runner->done++;
    if (outcome->cause == CAUSE_SANDBOX) {
        runner->without_cell++;
        runner->no_cell = outcome->detail;
    }
    return true;
}

/* A builder may read a visible check's output, so a step with secrets is not quoted in it. */
static bool blame_setup(Runner *runner, const StepRun *failed, Error *error) {
    static const char ON_VIEW[] =
        " on the pinned view. If the tests must change with the code, ask "
        "a principal to run `warrant pin`";
    EACH (run, runner->run->checks) {
        SCOPED_POOL(local);
        const Expectation *expectation = expectation_of(runner->options, run->check);
        Series series = {.check = run->check,
                         .outcome = {.result = RESULT_ERROR,
                                     .cause = CAUSE_SETUP,
                                     .exit_status = -1,
                                     .started = clock_now()},
                         .output = buf_new(local)};
        Job job;
        buf_printf(&series.output, "warrant: step %zu of setup failed%s\n%s",
                   runner->run_env->steps.count,
                   expectation && expectation->put_back ? ON_VIEW : "",
                   failed->step->secrets.count > 0 ? "" : failed->words);
        if (expectation)
            series.against_base.pinned = pinned_run_copy(runner->pool, &expectation->pinned);
        if (!prepare(local, runner, &series, run, &job, error) ||
            !conclude(runner, run, &series, error))
            return false;
    }
    return true;
}

static bool finish_ended(Runner *runner, Error *error) {
    SCOPED_POOL(local);
    const size_t count = runner->slots.count;
    struct pollfd *events = pool_alloc(local, count, sizeof(struct pollfd));
    for (size_t i = 0; i < count; i++)
        events[i] = (struct pollfd){runner->slots.items[i].job_handle.channel, POLLIN, 0};
    if (poll(events, count, WATCHER_MILLISECONDS) < 0)
        return errno == EINTR || FAIL_ERRNO(error, "cannot wait for the checks");
    for (size_t i = count; i-- > 0;) {
        Slot *slot = &runner->slots.items[i];
        if (!events[i].revents)
            continue;
        if (!series_take(&slot->series, runner->run_env, &slot->job_handle, error))
            return false;
        slot->shared_its_code |= slot->series.outcome.shared_its_code;
        if (slot->shared_its_code)
            slot->run->evidence.isolation = ISOLATION_SHARED;
        const RunOptions *options = runner->options;
        if (options->on_trial &&
            !options->on_trial(options->context, &slot->run->evidence, &slot->series, error))
            return false;
        const bool is_decided = series_is_decided(&slot->series);
        if (!(is_decided ? conclude(runner, slot->run, &slot->series, error)
                         : submit(runner, slot, error)))
            return false;
        if (!is_decided)
            continue;
        release_slot(slot);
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
               runner->slots.count < runner->options->at_once + PREPARED_AHEAD)
            if (!start_next(runner, error))
                return false;
        if (!give_turns(runner, error))
            return false;
        if (runner->options->watcher && runner->slots.count > 0)
            runner->options->watcher(runner->done, total,
                                     runner->slots.items[0].run->check->label.id);
        if (!finish_ended(runner, error))
            return false;
    }
    if (total == 0 || runner->without_cell < total)
        return true;
    error_set(error, "%s", runner->no_cell.text);
    return stage_no_sandbox(error);
}

bool run_on_run_env(Pool *pool, const RunOptions *options, RunEnv *run_env, Store *store, Run *run,
                    Error *error) {
    const Checks *checks = &options->project->baseline.checks;
    Runner runner = {
        .pool = pool, .options = options, .store = store, .run = run, .run_env = run_env};
    SCOPED_POOL(local);
    *run = (Run){.snapshot = run_env->snapshot, .steps = run_env->steps};
    for (size_t i = 0; i < checks->count; i++)
        if (options->chosen[i])
            VEC_PUSH(pool, &run->checks, (CheckRun){.check = &checks->items[i]});
    pool_defer(local, release_slots, &runner);
    return setup_failure(&run->steps) ? blame_setup(&runner, setup_failure(&run->steps), error)
                                      : run_all(&runner, error);
}

bool run_checks(Pool *pool, const RunOptions *options, Store *store, Run *run, Error *error) {
    /* Its end waits for the sandbox, then removes the stage. */
    SCOPED_POOL(local);
    RunEnv run_env;
    *run = (Run){0};
    const bool ran = run_env_open(local, pool, options, store, &run_env, error) &&
                     run_on_run_env(pool, options, &run_env, store, run, error);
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
