#include "examiner/rig.h"

#include "examiner/bridge/runtime.h"
#include "examiner/names/listeners.h"
#include "examiner/programs.h"
#include "examiner/runners/job.h"
#include "examiner/script/job.h"
#include "examiner/toolchain.h"
#include "examiner/unchosen.h"

#include <inttypes.h>
#include <unistd.h>

/* Before any work, so that a missing one costs no run. */
static bool fetch_secrets(Pool *pool, const RunOrder *order, Strings *secrets, Error *error) {
    const Baseline *baseline = &order->project->baseline;
    EACH (step, baseline->policy.sandbox.setup)
        if (!task_fetch_secrets(pool, &step->secrets, secrets, error))
            return FAIL_OPENLY(error);
    for (size_t i = 0; i < baseline->checks.count; i++)
        if (order->chosen[i] &&
            !task_fetch_secrets(pool, &baseline->checks.items[i].secrets, &(Strings){0}, error))
            return false;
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
    return check->label.hidden ? false : FAIL_OPENLY(error);
}

/* Likewise. A replay has its policy from the ledger, and could not follow the advice. */
static bool check_toolchains(const RunOrder *order, Error *error) {
    SCOPED_POOL(local);
    const Project *project = order->project;
    if (order->earlier)
        return true;
    EACH (step, project->baseline.policy.sandbox.setup) {
        const Programs programs = programs_of(local, &step->command, NULL, true);
        if (!toolchain_check(project, &programs.named, error))
            return FAIL_OPENLY(error);
    }
    EACH (check, project->baseline.checks) {
        if (!order->chosen[check - project->baseline.checks.items])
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

static bool is_any_in_cells(const RunOrder *order, bool (*is_such)(const Check *)) {
    const Checks *checks = &order->project->baseline.checks;
    for (size_t i = 0; i < checks->count; i++)
        if (order->chosen[i] && is_such(&checks->items[i]))
            return !order->is_bare;
    return false;
}

static bool make_standins(const Rig *rig, Error *error) {
    __attribute__((cleanup(sandbox_release))) Ticket ticket = {-1, -1};
    const Job job = {.terms.kind = JOB_STANDINS, .id = ""};
    Outcome outcome;
    if (!sandbox_submit(rig->sandbox, &job, &ticket, error) || !sandbox_await(&ticket, error))
        return false;
    sandbox_collect(&ticket, &outcome);
    return outcome.result == RESULT_PASS ||
           FAIL(error, "cannot make the stand-ins: %s", outcome.detail.text);
}

bool rig_open(Pool *running, Pool *pool, const RunOrder *order, Store *store, Rig *rig,
              Error *error) {
    *rig = (Rig){0};
    if (!check_toolchains(order, error))
        return false;
    if (!fetch_secrets(running, order, &rig->secrets, error) ||
        !stage_open(running, order->project, order->is_bare, &rig->stage, error))
        return false;
    rig->stage.plan.terms.is_first_edition = order->is_first_edition;
    if (!stage_snapshot(&rig->stage, order->workspace, store, &rig->snapshot, error) ||
        (order->on_snapshot &&
         !order->on_snapshot(order->context, &rig->snapshot.digest, rig->stage.unpacked, error)) ||
        !setup_plan(pool, &rig->stage, order->lanes, &rig->steps, error) ||
        (!order->earlier && !unchosen_add(&rig->stage, error)) ||
        !listeners_add(&rig->stage, error) || !bridge_add(&rig->stage, error) ||
        !stage_start(&rig->stage, &rig->sandbox, error))
        return false;
    if (order->watcher && rig->steps.count > 0)
        order->watcher(0, 0, "setup");
    if (!setup_run(pool, &rig->stage, rig->sandbox, &rig->secrets, store, &rig->steps, error))
        return false;
    if (setup_failure(&rig->steps))
        return true;
    if (is_any_in_cells(order, needs_standins) && !make_standins(rig, error))
        return FAIL_OPENLY(error);
    return !is_any_in_cells(order, has_imports) ||
           test_side_stage(&rig->stage, &rig->steps, order->reference, &rig->tests, error);
}

/* Of 31 bits, since many generators take no more. */
static bool draw_seed(uint64_t *seed, Error *error) {
    while (*seed == 0) {
        if (getentropy(seed, sizeof *seed) != 0)
            return FAIL_ERRNO(error, "cannot draw a seed");
        *seed &= INT32_MAX;
    }
    return true;
}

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

bool rig_job(Pool *pool, Rig *rig, const Check *check, const Crossing *crossing, uint64_t *seed,
             RunnerPlan *plan, Job *job, Error *error) {
    if (!draw_seed(seed, error))
        return false;
    *job = (Job){.terms = {.kind = JOB_CHECK,
                           .isolation = check->isolation,
                           .network = check->label.network,
                           .in_workspace = check->in_workspace,
                           .limits = check->limits,
                           .step = rig->stage.plan.terms.steps,
                           .has_report = check->report != CASES_NONE},
                 .id = check->label.id,
                 .subfolder = check->subfolder,
                 .command = check->command,
                 .services = check->services};
    if (!rig->stage.plan.terms.is_first_edition)
        add_needs(pool, check, job);
    EACH (variable, check->env)
        VEC_PUSH(pool, &job->env, *variable);
    VEC_PUSH(pool, &job->env, pool_printf(pool, "WARRANT_SEED=%" PRIu64, *seed));
    if (rig->stage.plan.terms.is_bare) {
        job->terms.isolation = ISOLATION_NONE;
        job->terms.limits =
            (Limits){.timeout = check->limits.timeout, .output = check->limits.output};
    }
    EACH (service, check->services)
        job->terms.lead += service->timeout;
    if (!task_fetch_secrets(pool, &check->secrets, &job->secrets, error))
        return false;
    if (listeners_attend(&rig->stage, check))
        listeners_add_to_job(pool, job);
    const bool crosses = crossing || check->isolation == ISOLATION_SPLIT;
    const RunnerBridge bridge = {&rig->tests, crossing};
    if (check->runner != RUNNER_NONE)
        return runner_job(pool, &rig->stage, check, crosses && rig->tests.tree ? &bridge : NULL,
                          plan, job, error);
    if (!stage_view(&rig->stage, check->view, &job->terms.view, error))
        return false;
    return rig->stage.plan.terms.is_first_edition ||
           rewrite_job(pool, &rig->stage, check, job, error);
}
