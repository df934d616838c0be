#include "extras/mutation/program/mutant_run.h"

/* A fault often makes a loop endless. The margin is wide, since a check that is merely slow would
 * count as a kill. */
enum { SLOWDOWN = 10, GRACE_SECONDS = 5 };

/* The steps are followed by the job that compares their work with the snapshot. */
static bool is_in_setup(const MutantRun *lane) {
    return lane->step < lane->run_env->stage.plan.settings.steps;
}

static bool submit_step(MutantRun *lane, Error *error) {
    SCOPED_POOL(local);
    Job job;
    if (!setup_job(local, &lane->run_env->stage, &lane->run_env->steps, lane->step, &job, error))
        return false;
    job.settings.variant = lane->variant;
    return sandbox_submit(lane->run_env->sandbox, &job, &lane->job_handle, error);
}

static bool submit_trial(MutantRun *lane, Error *error) {
    SCOPED_POOL(local);
    const Evidence *original = &lane->checks->items[lane->check].original->evidence;
    const uint64_t deadline =
        original->milliseconds / original->trials.count * SLOWDOWN / 1000 + GRACE_SECONDS;
    Job job;
    if (!series_job(local, lane->run_env, &lane->series, &job, error))
        return false;
    job.settings.variant = lane->variant;
    if (deadline < job.settings.limits.timeout)
        job.settings.limits.timeout = deadline;
    return sandbox_submit(lane->run_env->sandbox, &job, &lane->job_handle, error);
}

/* A step that names its inputs is run again only if the variant changes one of them. */
static bool can_skip_step(const MutantRun *lane) {
    const StepRuns *steps = &lane->run_env->steps;
    if (lane->step >= steps->count)
        return false;
    const bool is_redone = (lane->variant.redone >> lane->step) & 1;
    return steps->items[lane->step].step->has_inputs && !is_redone;
}

static bool submit_next_job(MutantRun *lane, Error *error) {
    while (can_skip_step(lane))
        lane->step++;
    if (is_in_setup(lane))
        return submit_step(lane, error);
    if (lane->check == lane->checks->count) {
        lane->result = MUTANT_SURVIVED;
        return true;
    }
    const CheckRun *original = lane->checks->items[lane->check].original;
    pool_release(&lane->pool);
    /* With the snapshot's own seeds, so that only the fault can change the result. */
    lane->series =
        series_start(&lane->pool, &lane->pool, original->check, &original->evidence.trials);
    lane->series.expectation = lane->checks->items[lane->check].expectation;
    return submit_trial(lane, error);
}

bool mutant_run_start(MutantRun *lane, RunEnv *run_env, const MutantChecks *checks, Variant variant,
                      size_t step, Error *error) {
    *lane = (MutantRun){.run_env = run_env,
                        .checks = checks,
                        .variant = variant,
                        .step = step,
                        .job_handle = {-1, -1}};
    return submit_next_job(lane, error);
}

static bool check_cell(const Outcome *outcome, Error *error) {
    if (outcome->cause == CAUSE_SANDBOX)
        return FAIL(error, "a mutant got no cell: %s", outcome->detail.text);
    return true;
}

static bool finish_step(MutantRun *lane, Error *error) {
    Outcome outcome;
    sandbox_collect(&lane->job_handle, &outcome);
    sandbox_release(&lane->job_handle);
    if (outcome.result != RESULT_PASS) {
        lane->result = MUTANT_UNBUILT;
        const bool was_comparison = lane->step == lane->run_env->steps.count;
        if (was_comparison)
            return true;
        return check_cell(&outcome, error);
    }
    lane->step++;
    return submit_next_job(lane, error);
}

static bool finish_trial(MutantRun *lane, Error *error) {
    if (!series_take(&lane->series, lane->run_env, &lane->job_handle, error))
        return false;
    sandbox_release(&lane->job_handle);
    if (!series_is_decided(&lane->series))
        return submit_trial(lane, error);
    if (lane->series.outcome.result != RESULT_PASS) {
        lane->result = MUTANT_KILLED;
        return check_cell(&lane->series.outcome, error);
    }
    lane->check++;
    return submit_next_job(lane, error);
}

bool mutant_run_advance(MutantRun *lane, Error *error) {
    if (is_in_setup(lane))
        return finish_step(lane, error);
    return finish_trial(lane, error);
}

void mutant_run_release(void *lane) {
    MutantRun *run = lane;
    if (run->run_env)
        sandbox_release(&run->job_handle);
    pool_release(&run->pool);
}
