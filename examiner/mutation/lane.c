#include "examiner/mutation/lane.h"

/* A fault often makes a loop endless. The margin is wide, since a check that is merely slow would
 * count as a kill. */
enum { SLOWDOWN = 10, GRACE_SECONDS = 5 };

/* The steps are followed by the job that compares their work with the snapshot. */
static bool is_in_setup(const Lane *lane) {
    return lane->step < lane->rig->stage.plan.terms.steps;
}

static bool submit_step(Lane *lane, Error *error) {
    SCOPED_POOL(local);
    Job job;
    if (!setup_job(local, &lane->rig->stage, &lane->rig->steps, lane->step, &job, error))
        return false;
    job.terms.variant = lane->variant;
    return sandbox_submit(lane->rig->sandbox, &job, &lane->ticket, error);
}

static bool submit_trial(Lane *lane, Error *error) {
    SCOPED_POOL(local);
    const Evidence *original = &lane->checks->items[lane->check].original->evidence;
    const uint64_t patience =
        original->milliseconds / original->trials.count * SLOWDOWN / 1000 + GRACE_SECONDS;
    Job job;
    if (!series_job(local, lane->rig, &lane->series, &job, error))
        return false;
    job.terms.variant = lane->variant;
    if (patience < job.terms.limits.timeout)
        job.terms.limits.timeout = patience;
    return sandbox_submit(lane->rig->sandbox, &job, &lane->ticket, error);
}

/* With the snapshot's own seeds, so that only the fault can change the result. */
static bool go_on(Lane *lane, Error *error) {
    const StepRuns *steps = &lane->rig->steps;
    while (lane->step < steps->count && steps->items[lane->step].step->has_inputs &&
           !(lane->variant.redone >> lane->step & 1))
        lane->step++;
    if (is_in_setup(lane))
        return submit_step(lane, error);
    if (lane->check == lane->checks->count) {
        lane->fate = FATE_SURVIVED;
        return true;
    }
    const CheckRun *original = lane->checks->items[lane->check].original;
    pool_release(&lane->pool);
    lane->series =
        series_start(&lane->pool, &lane->pool, original->check, &original->evidence.trials);
    lane->series.expectation = lane->checks->items[lane->check].expectation;
    return submit_trial(lane, error);
}

bool lane_start(Lane *lane, Rig *rig, const LaneChecks *checks, Variant variant, size_t step,
                Error *error) {
    *lane =
        (Lane){.rig = rig, .checks = checks, .variant = variant, .step = step, .ticket = {-1, -1}};
    return go_on(lane, error);
}

static bool check_cell(const Outcome *outcome, Error *error) {
    return outcome->cause != CAUSE_SANDBOX ||
           FAIL(error, "a mutant got no cell: %s", outcome->detail.text);
}

static bool finish_step(Lane *lane, Error *error) {
    Outcome outcome;
    sandbox_collect(&lane->ticket, &outcome);
    sandbox_release(&lane->ticket);
    if (outcome.result != RESULT_PASS) {
        lane->fate = FATE_UNBUILT;
        return lane->step == lane->rig->steps.count || check_cell(&outcome, error);
    }
    lane->step++;
    return go_on(lane, error);
}

static bool finish_trial(Lane *lane, Error *error) {
    if (!series_take(&lane->series, lane->rig, &lane->ticket, error))
        return false;
    sandbox_release(&lane->ticket);
    if (!series_is_decided(&lane->series))
        return submit_trial(lane, error);
    if (lane->series.outcome.result != RESULT_PASS) {
        lane->fate = FATE_KILLED;
        return check_cell(&lane->series.outcome, error);
    }
    lane->check++;
    return go_on(lane, error);
}

bool lane_advance(Lane *lane, Error *error) {
    return is_in_setup(lane) ? finish_step(lane, error) : finish_trial(lane, error);
}

void lane_release(void *lane) {
    if (((Lane *)lane)->rig)
        sandbox_release(&((Lane *)lane)->ticket);
    pool_release(&((Lane *)lane)->pool);
}
