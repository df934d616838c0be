#include "examiner/series.h"

#include "examiner/cases/judge.h"

#include <inttypes.h>

Series series_start(Pool *pool, Pool *passing, const Check *check, const Trials *earlier) {
    return (Series){.pool = pool, .check = check, .earlier = earlier, .output = buf_new(passing)};
}

bool series_job(Pool *pool, Rig *rig, Series *series, Job *job, Error *error) {
    const Trials *earlier = series->earlier;
    series->seed = earlier && series->trials.count < earlier->count
                       ? earlier->items[series->trials.count].seed
                       : 0;
    return rig_job(pool, rig, series->check, &series->seed, job, error);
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

static void add_output(Series *series, const Buf *output) {
    SCOPED_POOL(local);
    const Check *check = series->check;
    if (series->output.size + output->size > check->limits.output)
        buf_set_size(&series->output, 0);
    buf_add(&series->output, output->data, output->size);
    if (check->trials == 1)
        return;
    task_add_word(&series->output, pool_printf(local,
                                               "trial %zu of %" PRIu64 ", with seed %" PRIu64
                                               ": %s; %zu passed, and %" PRIu64 " must",
                                               series->trials.count, check->trials, series->seed,
                                               RESULT_NAMES[series->outcome.result], series->passes,
                                               check->pass_at_least));
}

static void keep_cases(Series *series, const Cases *cases) {
    series->cases = (Cases){cases->passed, cases->failed, cases->skipped, {0}};
    EACH (failure, cases->failures)
        VEC_PUSH(series->pool, &series->cases.failures,
                 (FailedCase){pool_printf(series->pool, "%s", failure->name),
                              pool_printf(series->pool, "%s", failure->message)});
}

bool series_take(Series *series, const Rig *rig, const Ticket *ticket, Error *error) {
    SCOPED_POOL(local);
    const Check *check = series->check;
    const Strings commands = all_commands(local, check);
    Strings secrets = {0};
    TaskEnd end;
    EACH (secret, rig->secrets)
        VEC_PUSH(local, &secrets, *secret);
    if (!task_fetch_secrets(local, &check->secrets, &secrets, error) ||
        !task_collect(local, ticket, &commands, &secrets, &end, error))
        return false;
    const Cases cases = cases_judge(local, check, &secrets, &end);
    if (series->trials.count > 0)
        end.outcome.started = series->outcome.started;
    end.outcome.milliseconds += series->outcome.milliseconds;
    series->outcome = end.outcome;
    series->passes += end.outcome.result == RESULT_PASS;
    VEC_PUSH(series->pool, &series->trials, (Trial){series->seed, end.outcome.result});
    add_output(series, &end.output);
    if (series_is_decided(series))
        keep_cases(series, &cases);
    return true;
}

/* A limit that is hit costs a trial. An error of the machinery ends them all. */
bool series_is_decided(const Series *series) {
    const Check *check = series->check;
    const Outcome *last = &series->outcome;
    return series->trials.count > 0 &&
           (series->passes >= check->pass_at_least ||
            series->trials.count - series->passes > check->trials - check->pass_at_least ||
            (last->result == RESULT_ERROR && !result_stands(last->result, last->cause)));
}
