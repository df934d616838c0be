#include "examiner/run/trial_series.h"

#include "examiner/diagnose/unchosen_toolchains.h"
#include "examiner/runners/job.h"
#include "examiner/runners/judge.h"
#include "examiner/test_names/listeners.h"
#include "examiner/test_names/log.h"
#include "examiner/test_report/case_names.h"
#include "examiner/test_report/empty_workspace.h"
#include "examiner/test_report/judge.h"

#include <inttypes.h>
#include <string.h>

static void add_result(Rounds *rounds, const Check *check, Result result) {
    if (result != RESULT_PASS) {
        rounds->failures++;
        return;
    }
    rounds->passes++;
    if (rounds->passes >= check->pass_at_least)
        *rounds = (Rounds){.passed = rounds->passed + 1};
}

Rounds rounds_of(const Check *check, const Trials *trials) {
    Rounds rounds = {0};
    EACH (trial, *trials)
        add_result(&rounds, check, trial->result);
    return rounds;
}

Series series_start(Pool *pool, Pool *output_pool, const Check *check, const Trials *earlier) {
    Series series = {
        .pool = pool, .check = check, .earlier = earlier, .output = buf_new(output_pool)};
    if (earlier && earlier->count > 0) {
        const Trials before_last = {.items = earlier->items, .count = earlier->count - 1};
        series.confirmations = rounds_of(check, &before_last).passed;
    }
    return series;
}

bool series_job(Pool *pool, RunEnv *run_env, Series *series, Job *job, Error *error) {
    const Trials *earlier = series->earlier;
    const size_t trial = series->trials.count;
    series->seed = 0; /* run_env_job then draws a new one */
    if (earlier && trial < earlier->count)
        series->seed = earlier->items[trial].seed;
    /* A runner's plan must last until the trial is judged. */
    Pool *lasting = series->check->runner == RUNNER_NONE ? pool : series->output.pool;
    const Crossing *crossing = series->expectation ? series->expectation->crossing : NULL;
    if (!run_env_job(lasting, run_env, series->check, crossing, &series->seed, &series->plan, job,
                     error))
        return false;
    series->view = job->settings.view;
    return true;
}

static Strings all_commands(Pool *pool, const Check *check) {
    Strings words = {0};
    const Strings command = runner_command(pool, check);
    VEC_PUSH(pool, &words, strings_join(pool, &command, " "));
    EACH (service, check->services) {
        VEC_PUSH(pool, &words, strings_join(pool, &service->run, " "));
        VEC_PUSH(pool, &words, strings_join(pool, &service->ready, " "));
    }
    return words;
}

/* Appends a trial's output. Call it before add_result counts that trial. */
static void add_output(Series *series, const Buf *output) {
    SCOPED_POOL(local);
    const Check *check = series->check;
    const Rounds *rounds = &series->rounds;
    const Result result = series->outcome.result;
    if (series->output.size + output->size > check->limits.output)
        buf_set_size(&series->output, 0);
    buf_add(&series->output, output->data, output->size);
    if (check->trials > 1)
        job_io_add_note(&series->output,
                        pool_printf(local,
                                    "trial %zu of %" PRIu64 ", with seed %" PRIu64
                                    ": %s; %zu passed, and %" PRIu64 " must",
                                    rounds->passes + rounds->failures + 1, check->trials,
                                    series->seed, RESULT_NAMES[result],
                                    rounds->passes + (result == RESULT_PASS),
                                    check->pass_at_least));
    if (rounds->passed > 0)
        job_io_add_note(&series->output,
                        pool_printf(local, "confirming run %zu of %zu, with seed %" PRIu64 ": %s",
                                    rounds->passed, series->confirmations, series->seed,
                                    RESULT_NAMES[result]));
}

/* A check with imports can run its tests only across the bridge, and they may need something that
 * cannot cross it. */
static void advise_on_bridge(const Check *check, JobEnd *end) {
    const bool only_crosses = check->imports.count > 0 && check->isolation == ISOLATION_SPLIT;
    if (only_crosses && end->outcome.result != RESULT_PASS &&
        strstr(end->output.data, "the bridge: "))
        job_io_add_note(
            &end->output,
            "either the code is forging results, or these tests cannot cross the bridge "
            "to it. A principal who finds it honest can remove the check's imports.");
}

static bool crosses_bridge(const Series *series) {
    const Check *check = series->check;
    const bool suite_crosses = series->expectation && series->expectation->crossing;
    const bool always_crosses = check->imports.count > 0 && check->isolation == ISOLATION_SPLIT;
    return suite_crosses || always_crosses;
}

/* Applies each judge in turn to a trial's end. A judge may change the outcome and add to the
 * output. */
static TestReport judge_trial(Pool *pool, Series *series, const RunEnv *run_env,
                              const Strings *secrets, JobEnd *end) {
    const Check *check = series->check;
    const bool is_first_edition = run_env->stage.plan.settings.is_first_edition;
    TestReport cases;
    if (check->runner == RUNNER_NONE) {
        cases = cases_judge(pool, check, is_first_edition, secrets, end);
    } else {
        cases = runner_judge(pool, check, &series->plan, secrets, end);
        stage_drop_view(&run_env->stage, series->view);
        advise_on_bridge(check, end);
    }

    if (listeners_are_used(&run_env->stage, check)) {
        const TestReport heard = names_judge(pool, secrets, end);
        if (check->report == CASES_NONE)
            cases = heard;
    }
    if (!is_first_edition)
        empty_judge(run_env, check, end);
    if (series->expectation)
        series->against_base =
            expectation_judge(series->pool, series->expectation, check->label.hidden, &cases, end);
    if (crosses_bridge(series) && run_env->tests.outdated.count > 0)
        expectation_refuse_outdated(series->pool, &run_env->tests.outdated, check->label.hidden,
                                    &series->against_base, end);
    unchosen_judge(&run_env->stage, end);
    return cases;
}

bool series_take(Series *series, const RunEnv *run_env, const JobHandle *job_handle, Error *error) {
    SCOPED_POOL(local);
    const Check *check = series->check;
    const Strings commands = all_commands(local, check);
    Strings secrets = {0};
    JobEnd end;
    EACH (secret, run_env->secrets)
        VEC_PUSH(local, &secrets, *secret);
    if (!job_io_fetch_secrets(local, &check->secrets, &secrets, error))
        return false;
    if (!job_io_collect(local, job_handle, &commands, &secrets, &end, error))
        return false;

    const TestReport cases = judge_trial(local, series, run_env, &secrets, &end);

    /* The series keeps the first trial's start, and the total time of all its trials. */
    if (series->trials.count > 0)
        end.outcome.started = series->outcome.started;
    end.outcome.milliseconds += series->outcome.milliseconds;
    series->outcome = end.outcome;

    VEC_PUSH(series->pool, &series->trials, (Trial){series->seed, end.outcome.result});
    add_output(series, &end.output);
    add_result(&series->rounds, check, end.outcome.result);
    if (series_is_decided(series))
        series->cases = cases_copy(series->pool, &cases);
    return true;
}

/* A trial that hits a limit counts as one failed trial. An error that is not the code's fault ends
 * the series at once. */
bool series_is_decided(const Series *series) {
    const Check *check = series->check;
    const Outcome *last = &series->outcome;
    if (series->trials.count == 0)
        return false;
    const bool has_passed = series->rounds.passed > series->confirmations;
    const bool has_failed = series->rounds.failures > check->trials - check->pass_at_least;
    const bool is_blocked =
        last->result == RESULT_ERROR && !result_stands(last->result, last->cause);
    return has_passed || has_failed || is_blocked;
}

void series_describe(const Series *series, Evidence *evidence) {
    const Outcome *outcome = &series->outcome;
    evidence->result = outcome->result;
    evidence->cause = outcome->cause;
    evidence->exit_status = outcome->exit_status;
    evidence->signal = outcome->signal;
    evidence->started = outcome->started;
    evidence->milliseconds = outcome->milliseconds;
    evidence->had_cgroup = outcome->had_cgroup;
    evidence->trials = series->trials;
    evidence->pinned = series->against_base.pinned;
}
