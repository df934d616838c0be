#include "examiner/prepare/run_env.h"

#include "examiner/bridge/runtime.h"
#include "examiner/bridge/test_side.h"
#include "examiner/diagnose/missing_programs.h"
#include "examiner/diagnose/named_programs.h"
#include "examiner/diagnose/unchosen_toolchains.h"
#include "examiner/runners/job.h"
#include "examiner/sandbox/copy.h"
#include "examiner/sandbox/layers.h"
#include "examiner/script/rewrite_job.h"
#include "examiner/test_names/listeners.h"

#include <inttypes.h>
#include <unistd.h>

/* Fetches the secrets of setup, and tests that those of the chosen checks are set. This comes
 * before any work, so that a missing secret wastes no run. */
static bool fetch_secrets(Pool *pool, const RunOptions *options, Strings *secrets, Error *error) {
    const Baseline *baseline = &options->project->baseline;
    EACH (step, baseline->policy.sandbox.setup)
        if (!job_io_fetch_secrets(pool, &step->secrets, secrets, error))
            return FAIL_OPENLY(error);

    for (size_t i = 0; i < baseline->checks.count; i++) {
        if (!options->chosen[i])
            continue;
        /* Not FAIL_OPENLY: the error could name a hidden check's secret. */
        if (!job_io_fetch_secrets(pool, &baseline->checks.items[i].secrets, &(Strings){0}, error))
            return false;
    }
    return true;
}

static Programs programs_in(Pool *pool, const Check *check, const Strings *command) {
    return programs_of(pool, command, check->view, check->in_workspace);
}

static bool check_toolchain(const Project *project, const Check *check, const Strings *command,
                            Error *error) {
    SCOPED_POOL(local);
    const Programs programs = programs_in(local, check, command);
    if (toolchain_check(project, &programs.named, error))
        return true;
    /* The error names one of the check's programs, so a builder may not see it for a hidden check.
     */
    if (check->label.hidden)
        return false;
    return FAIL_OPENLY(error);
}

/* Fails before any work if a command names a toolchain that the policy must choose first. */
static bool check_toolchains(const RunOptions *options, Error *error) {
    SCOPED_POOL(local);
    const Project *project = options->project;
    /* A replay takes its policy from the ledger, so its user could not follow the advice. */
    if (options->earlier)
        return true;
    EACH (step, project->baseline.policy.sandbox.setup) {
        const Programs programs = programs_of(local, &step->command, NULL, true);
        if (!toolchain_check(project, &programs.named, error))
            return FAIL_OPENLY(error);
    }
    EACH (check, project->baseline.checks) {
        if (!options->chosen[check - project->baseline.checks.items])
            continue;
        const Strings command = runner_command(local, check);
        if (!check_toolchain(project, check, &command, error))
            return false;
        EACH (service, check->services)
            if (!check_toolchain(project, check, &service->run, error))
                return false;
    }
    return true;
}

static bool has_imports(const Check *check) {
    return check->imports.count > 0;
}

static bool needs_standins(const Check *check) {
    return check->isolation == ISOLATION_SPLIT || has_imports(check);
}

static bool any_sandboxed_check(const RunOptions *options, bool (*matches)(const Check *)) {
    const Checks *checks = &options->project->baseline.checks;
    for (size_t i = 0; i < checks->count; i++)
        if (options->chosen[i] && matches(&checks->items[i]))
            return !options->is_bare;
    return false;
}

static bool make_standins(const RunEnv *run_env, Error *error) {
    __attribute__((cleanup(sandbox_release))) JobHandle job_handle = {-1, -1};
    const Job job = {.settings.kind = JOB_STANDINS, .id = ""};
    Outcome outcome;
    if (!sandbox_submit(run_env->sandbox, &job, &job_handle, error))
        return false;
    if (!sandbox_await(&job_handle, error))
        return false;

    sandbox_collect(&job_handle, &outcome);
    if (outcome.result != RESULT_PASS)
        return FAIL(error, "cannot make the stand-ins: %s", outcome.detail.text);
    return true;
}

/* Adds to the stage's plan all that cells need besides the snapshot. */
static bool complete_plan(Pool *pool, const RunOptions *options, RunEnv *run_env, Error *error) {
    Stage *stage = &run_env->stage;
    if (!setup_plan(pool, stage, options->lanes, &run_env->steps, error))
        return false;
    const bool is_replay = options->earlier != NULL;
    if (!is_replay && !unchosen_add(stage, error))
        return false;
    if (!listeners_add(stage, error))
        return false;
    return bridge_add(stage, error);
}

/* Runs `steps` on the reference, unless the cache has their output, and copies the output into the
 * test side. */
static bool add_test_dependencies(const Stage *stage, const Tree *reference, const Steps *steps,
                                  uint64_t view, Error *error) {
    SCOPED_POOL(local);
    Project project = *stage->project;
    Tree untagged = *reference;
    RunEnv run_env;
    project.baseline.policy.sandbox.setup = *steps;
    project.baseline.checks = (Checks){0};
    untagged.repository = NULL;
    const bool no_check = false;
    const RunOptions options = {.project = &project, .workspace = &untagged, .chosen = &no_check};
    if (!run_env_open(local, local, &options, NULL, &run_env, error))
        return false;

    /* A step that fails without using the network would always fail, as it does in a new project.
     * The tests then do without its output. Any other failure is an error. */
    const StepRun *failed = setup_failure(&run_env.steps);
    if (failed && (failed->step->network || failed->result != RESULT_FAIL)) {
        error_set(error, "setup fails on the reference, which gives the tests their dependencies");
        return FAIL_ADVISING(error, "A principal can run `warrant pin` on code where it passes.");
    }

    const char *folder = layers_view(local, stage->plan.folder, &(JobSettings){.view = view});
    EACH (run, run_env.steps) {
        if (run == failed)
            continue;
        if (!copy_tree(run->kept, folder, stage->owner, UINT64_MAX, error))
            return false;
    }
    return true;
}

bool run_env_stage_tests(RunEnv *run_env, const Tree *reference, Error *error) {
    Stage *stage = &run_env->stage;
    TestSide *side = &run_env->tests;
    Steps lacking = {0};
    if (!test_side_stage(stage, &run_env->steps, reference, side, &lacking, error))
        return false;
    if (!reference || lacking.count == 0)
        return true;
    if (!add_test_dependencies(stage, reference, &lacking, side->layers.view, error))
        return FAIL_OPENLY(error);
    return true;
}

bool run_env_open(Pool *running_pool, Pool *pool, const RunOptions *options, Store *store,
                  RunEnv *run_env, Error *error) {
    *run_env = (RunEnv){0};
    if (!check_toolchains(options, error))
        return false;
    if (!fetch_secrets(running_pool, options, &run_env->secrets, error))
        return false;

    Stage *stage = &run_env->stage;
    if (!stage_open(running_pool, options->project, options->is_bare, stage, error))
        return false;
    stage->plan.settings.is_first_edition = options->is_first_edition;
    if (!stage_snapshot(stage, options->workspace, store, &run_env->snapshot, error))
        return false;
    /* The caller records the attempt here, before any of the builder's code can run. */
    if (options->on_snapshot &&
        !options->on_snapshot(options->context, &run_env->snapshot.digest, stage->unpacked, error))
        return false;

    if (!complete_plan(pool, options, run_env, error))
        return false;
    if (!stage_start(stage, &run_env->sandbox, error))
        return false;
    if (options->watcher && run_env->steps.count > 0)
        options->watcher(0, 0, "setup");
    if (!setup_run(pool, stage, run_env->sandbox, &run_env->secrets, store, &run_env->steps, error))
        return false;
    if (setup_failure(&run_env->steps))
        return true;

    /* The stand-ins come after setup, since they stand for programs that setup may have built. */
    if (any_sandboxed_check(options, needs_standins) && !make_standins(run_env, error))
        return FAIL_OPENLY(error);
    if (!any_sandboxed_check(options, has_imports))
        return true;
    return run_env_stage_tests(run_env, options->reference, error);
}

/* Draws a seed unless there is one already. It has 31 bits, since many generators take no more. */
static bool draw_seed(uint64_t *seed, Error *error) {
    while (*seed == 0) {
        if (getentropy(seed, sizeof *seed) != 0)
            return FAIL_ERRNO(error, "cannot draw a seed");
        *seed &= INT32_MAX;
    }
    return true;
}

/* Lists the programs that must exist for the check's command, and then for each of its services. */
static void add_needs(Pool *pool, const Check *check, Job *job) {
    const Strings command = runner_command(pool, check);
    const Programs own = programs_in(pool, check, &command);
    VEC_PUSH(pool, &job->needs, own.needed);
    EACH (service, check->services) {
        Programs programs = programs_in(pool, check, &service->run);
        const Programs of_probe = programs_in(pool, check, &service->ready);
        EACH (program, of_probe.needed)
            VEC_PUSH(pool, &programs.needed, *program);
        VEC_PUSH(pool, &job->needs, programs.needed);
    }
}

bool run_env_job(Pool *pool, RunEnv *run_env, const Check *check, const Crossing *crossing,
                 uint64_t *seed, RunnerPlan *plan, Job *job, Error *error) {
    if (!draw_seed(seed, error))
        return false;
    *job = (Job){.settings = {.kind = JOB_CHECK,
                              .isolation = check->isolation,
                              .network = check->label.network,
                              .in_workspace = check->in_workspace,
                              .limits = check->limits,
                              .step = run_env->stage.plan.settings.steps,
                              .has_report = check->report != CASES_NONE},
                 .id = check->label.id,
                 .subfolder = check->subfolder,
                 .command = check->command,
                 .services = check->services};
    if (!run_env->stage.plan.settings.is_first_edition)
        add_needs(pool, check, job);
    EACH (variable, check->env)
        VEC_PUSH(pool, &job->env, *variable);
    VEC_PUSH(pool, &job->env, pool_printf(pool, "WARRANT_SEED=%" PRIu64, *seed));

    if (run_env->stage.plan.settings.is_bare) {
        job->settings.isolation = ISOLATION_NONE;
        job->settings.limits =
            (Limits){.timeout = check->limits.timeout, .output = check->limits.output};
    }
    EACH (service, check->services)
        job->settings.lead += service->timeout;
    if (!job_io_fetch_secrets(pool, &check->secrets, &job->secrets, error))
        return false;
    if (listeners_are_used(&run_env->stage, check))
        listeners_add_to_job(pool, job);

    if (check->runner != RUNNER_NONE) {
        const bool crosses = crossing || check->isolation == ISOLATION_SPLIT;
        const bool uses_bridge = crosses && run_env->tests.tree;
        const RunnerBridge bridge = {&run_env->tests, crossing};
        return runner_job(pool, &run_env->stage, check, uses_bridge ? &bridge : NULL, plan, job,
                          error);
    }
    if (!stage_view(&run_env->stage, check->view, &job->settings.view, error))
        return false;
    if (run_env->stage.plan.settings.is_first_edition)
        return true;
    return rewrite_job(pool, &run_env->stage, check, job, error);
}
