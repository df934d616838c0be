#include "examiner/prepare/setup.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/diagnose/unchosen_toolchains.h"
#include "examiner/prepare/host_state.h"
#include "examiner/prepare/tool_wrappers.h"
#include "examiner/sandbox/layers.h"
#include "examiner/script/rewrite.h"
#include "examiner/source/tag.h"
#include "policy/policy_json.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The key covers all that can affect a step's result, except the network. The step sees no file of
 * the workspace but its inputs, so one branch cannot poison the cache for another. */
static Digest cache_key(const Stage *stage, const Step *step, const View *inputs,
                        const Digest *host) {
    SCOPED_POOL(local);
    const char *root = stage->project->root ? stage->project->root : "";
    return json_digest(
        json_build("{ss so so ss ss sb sb}", "project", text_percent_encode(local, root), "step",
                   policy_step_json(step), "sandbox",
                   policy_sandbox_json(&stage->project->baseline.policy.sandbox), "inputs",
                   inputs->digest.text, "host", host->text, "bare", stage->plan.settings.is_bare,
                   "first_edition", stage->plan.settings.is_first_edition));
}

static bool link_result(const char *kept, const char *result, Error *error) {
    if (symlink(kept, result) != 0)
        return FAIL_ERRNO(error, "cannot make the link %s", result);
    return true;
}

static bool plan_cached(Pool *pool, Stage *stage, size_t index, const Digest *host, StepRun *run,
                        Error *error) {
    SCOPED_POOL(local);
    const char *result = layer_result(local, stage->plan.folder, &stage->plan.settings, index);
    Unpacker *empty = NULL;
    if (!folder_select(stage->pool, stage->unpacked, &run->step->inputs, &run->inputs, error))
        return false;
    if (!folder_make(path_parent(local, result), 0755, error))
        return false;

    const Digest key = cache_key(stage, run->step, &run->inputs, host);
    run->kept =
        pool_printf(pool, "%s/" SETUP_CACHE "/%s", stage->project->cache.real, digest_hex(&key));
    run->is_cached = temp_folder_claim(stage->pool, run->kept, CLAIM_SHARED);
    if (run->is_cached)
        return link_result(run->kept, result, error);
    return unpack_start(local, result, stage->owner, 0755, &empty, error);
}

static bool has_inputs(const Steps *steps) {
    EACH (step, *steps)
        if (step->has_inputs)
            return true;
    return false;
}

bool setup_plan(Pool *pool, Stage *stage, size_t lanes, StepRuns *steps, Error *error) {
    const Steps *setup = &stage->project->baseline.policy.sandbox.setup;
    PlanSettings *settings = &stage->plan.settings;
    Digest host = DIGEST_ZERO;
    settings->lanes = lanes;
    stage->tag = tag_find(pool, stage->project, stage->workspace, settings->is_bare);
    if (!settings->is_first_edition && !wrappers_add(stage, error))
        return FAIL_OPENLY(error);
    if (has_inputs(setup) && !host_state(stage->project, &host, error))
        return FAIL_OPENLY(error);

    EACH (step, *setup) {
        StepRun run = {.step = step, .words = ""};
        settings->has_inputs[settings->steps] = step->has_inputs;
        if (step->has_inputs && !plan_cached(pool, stage, settings->steps, &host, &run, error))
            return FAIL_OPENLY(error);
        settings->steps++;
        VEC_PUSH(pool, steps, run);
    }

    /* The final job, which compares the workspace with the snapshot, needs a layer of its own. */
    if (setup->count > 0 && !settings->is_first_edition)
        settings->steps++;
    return true;
}

/* Moves a step's result into the cache. If another run was quicker, that run's result stays. */
static bool save_in_cache(const Stage *stage, size_t index, const StepRun *run, Error *error) {
    SCOPED_POOL(local);
    const char *result = layer_result(local, stage->plan.folder, &stage->plan.settings, index);
    SCOPED_FD int folder = open(result, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!folder_make(path_parent(local, run->kept), 0700, error))
        return false;

    /* Sync before the rename, since the cache is trusted even after a crash. */
    if (folder < 0 || syncfs(folder) != 0)
        return FAIL_ERRNO(error, "cannot sync %s", result);
    /* Lock before the rename too, so that clearing the cache cannot remove what this run uses. */
    if (!temp_folder_claim(stage->pool, result, CLAIM_SHARED))
        return FAIL_ERRNO(error, "cannot sync %s", result);

    if (renameat2(AT_FDCWD, result, AT_FDCWD, run->kept, RENAME_NOREPLACE) == 0)
        return link_result(run->kept, result, error);
    if (errno != EEXIST)
        return FAIL_ERRNO(error, "cannot write %s", run->kept);
    return true;
}

bool setup_job(Pool *pool, Stage *stage, const StepRuns *steps, size_t index, Job *job,
               Error *error) {
    if (index == steps->count) {
        *job = (Job){.settings = {.kind = JOB_RESTORE, .step = index},
                     .id = "",
                     .command = stage->project->baseline.policy.sandbox.generated};
        return true;
    }
    const StepRun *run = &steps->items[index];
    const Step *step = run->step;
    *job = (Job){.settings = {.kind = JOB_STEP,
                              .network = step->network,
                              .in_workspace = true,
                              .limits = stage->project->baseline.policy.sandbox.limits,
                              .step = index},
                 .id = "",
                 .subfolder = step->subfolder,
                 .command = step->command,
                 .env = step->env};
    job->settings.limits.timeout = step->timeout;
    if (!stage->plan.settings.is_first_edition)
        job->command = rewrite_command(pool, &step->command);
    if (step->has_inputs && !stage_view(stage, &run->inputs, &job->settings.view, error))
        return false;
    return job_io_fetch_secrets(pool, &step->secrets, &job->secrets, error);
}

static bool run_step(Pool *pool, Stage *stage, const Sandbox *sandbox, const Strings *secrets,
                     const StepRuns *steps, size_t index, JobEnd *end, Error *error) {
    const StepRun *run = &steps->items[index];
    const Step *step = run->step;
    __attribute__((cleanup(sandbox_release))) JobHandle job_handle = {-1, -1};
    Job job;
    if (!setup_job(pool, stage, steps, index, &job, error))
        return false;
    if (!sandbox_submit(sandbox, &job, &job_handle, error))
        return false;
    if (!sandbox_await(&job_handle, error))
        return false;
    if (!job_io_collect(pool, &job_handle, &step->command, secrets, end, error))
        return false;
    if (end->outcome.cause == CAUSE_SANDBOX) {
        *error = end->outcome.detail;
        return stage_no_sandbox(error);
    }
    unchosen_judge(stage, end);
    if (end->outcome.result == RESULT_PASS && step->has_inputs)
        return save_in_cache(stage, index, run, error);
    return true;
}

/* Runs the final job. If setup has changed the snapshot's files, its last step counts as failed. */
static bool compare_with_snapshot(Stage *stage, const Sandbox *sandbox, const StepRuns *steps,
                                  JobEnd *last, Error *error) {
    SCOPED_POOL(local);
    __attribute__((cleanup(sandbox_release))) JobHandle job_handle = {-1, -1};
    Outcome outcome;
    Job job;
    if (!setup_job(local, stage, steps, steps->count, &job, error))
        return false;
    if (!sandbox_submit(sandbox, &job, &job_handle, error))
        return false;
    if (!sandbox_await(&job_handle, error))
        return false;

    sandbox_collect(&job_handle, &outcome);
    if (outcome.result != RESULT_PASS) {
        last->outcome.result = RESULT_FAIL;
        job_io_add_note(&last->output, outcome.detail.text);
    }
    return true;
}

bool setup_run(Pool *pool, Stage *stage, const Sandbox *sandbox, const Strings *secrets,
               Store *store, StepRuns *steps, Error *error) {
    for (size_t i = 0; i < steps->count; i++) {
        SCOPED_POOL(local);
        StepRun *run = &steps->items[i];
        JobEnd end = {.outcome.result = RESULT_PASS, .output = buf_new(local)};
        if (!run->is_cached && !run_step(local, stage, sandbox, secrets, steps, i, &end, error))
            return FAIL_OPENLY(error);

        const bool is_complete = i + 1 == steps->count && end.outcome.result == RESULT_PASS;
        const bool must_compare = is_complete && !stage->plan.settings.is_first_edition;
        if (must_compare && !compare_with_snapshot(stage, sandbox, steps, &end, error))
            return FAIL_OPENLY(error);

        if (store && !store_put(store, end.output.data, end.output.size, &run->output, error))
            return FAIL_OPENLY(error);
        run->result = end.outcome.result;
        run->cause = end.outcome.cause;
        run->milliseconds = end.outcome.milliseconds;
        run->words = text_excerpt(pool, end.output.data, end.output.size);
        if (run->result != RESULT_PASS)
            steps->count = i + 1;
    }
    return true;
}

const StepRun *setup_failure(const StepRuns *steps) {
    if (steps->count == 0)
        return NULL;
    const StepRun *last = &steps->items[steps->count - 1];
    return last->result == RESULT_PASS ? NULL : last;
}
