#include "examiner/sandbox/launcher.h"

#include "examiner/sandbox/cgroup.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/serialize.h"
#include "examiner/sandbox/staging_root.h"
#include "examiner/sandbox/supervisor.h"
#include "examiner/sandbox/user_ids.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ends the launcher if the stage has failed, or if warrant has gone. */
static void report_progress(bool worked, const SandboxContext *context, const Error *error) {
    const Progress progress = {
        .worked = worked, .host_features = context->host_features, .error = *error};
    const bool is_sent = channel_send(LAUNCHER_CHANNEL, &progress, sizeof progress, NULL, 0);
    if (!is_sent || !worked)
        _exit(2);
}

static bool enter_namespaces(bool is_bare, Error *error) {
    (void)umask(022);
    if (close_range(LAUNCHER_CHANNEL + 1, ~0U, 0) != 0)
        return FAIL_ERRNO(error, "cannot close inherited descriptors");

    /* With SIGCHLD ignored, the kernel reaps the supervisors, and wait() blocks until the last one
     * has ended. */
    if (signal(SIGCHLD, SIG_IGN) == SIG_ERR)
        return FAIL_ERRNO(error, "cannot handle signals");

    if (is_bare)
        return true;
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
        return FAIL_ERRNO(error, "cannot create a user namespace");
    return true;
}

/* Warrant sends the plan once it has written the ID maps of the launcher's namespace. */
static bool receive_plan(Pool *pool, SandboxPlan *plan, int *cgroup, Error *error) {
    int fds[PLAN_FDS];
    if (!channel_receive(LAUNCHER_CHANNEL, &plan->settings, sizeof plan->settings, fds, PLAN_FDS))
        return FAIL_ERRNO(error, "cannot read the sandbox's plan");
    if (!plan_unpack(pool, fds[PLAN_PAYLOAD], plan))
        return FAIL_ERRNO(error, "cannot read the sandbox's plan");
    fd_close(&fds[PLAN_PAYLOAD]);
    *cgroup = fds[PLAN_CGROUP];
    return true;
}

static bool prepare_for_cells(Pool *pool, SandboxContext *context, Error *error) {
    int cgroup = -1;
    if (!receive_plan(pool, &context->plan, &cgroup, error))
        return false;
    if (context->plan.settings.is_bare)
        return true;

    const bool writes_on_host = context->plan.live.count > 0;
    if (!syscall_filter_compile(pool, writes_on_host, &context->filter, error))
        return false;
    if (!staging_root_build(&context->plan, &context->host_features.overlays, error))
        return false;

    /* Only now, because the staging root may show folders that only root can reach. */
    if (!user_ids_leave_root(error))
        return false;

    /* Try the cgroup as the user that the supervisors will be. */
    context->parent_cgroup = cgroup;
    if (cgroup >= 0)
        context->host_features.cgroups = cgroup_is_usable(cgroup);
    return true;
}

/* Returns when warrant closes the channel. */
static void serve_jobs(const SandboxContext *context) {
    JobSettings settings;
    int fds[JOB_FDS];
    while (channel_receive(LAUNCHER_CHANNEL, &settings, sizeof settings, fds, JOB_FDS)) {
        const pid_t supervisor = fork();
        if (supervisor == 0) {
            fd_close(&(int){LAUNCHER_CHANNEL});
            supervisor_main(context, &settings, fds);
        }
        if (supervisor < 0) {
            Error error;
            error_set_errno(&error, "cannot start a process");
            supervisor_refuse(fds[JOB_REPLY], &error);
        }
        for (size_t i = 0; i < JOB_FDS; i++)
            fd_close(&fds[i]);
    }
}

_Noreturn void launcher_main(void) {
    SCOPED_POOL(pool);
    SandboxContext context = {0};
    Error error = {0};
    if (!channel_receive(LAUNCHER_CHANNEL, &context.plan.settings, sizeof(PlanSettings), NULL, 0))
        die(SANDBOX_LAUNCHER " is started only by warrant itself");

    const bool has_entered = enter_namespaces(context.plan.settings.is_bare, &error);
    report_progress(has_entered, &context, &error);

    const bool is_prepared = prepare_for_cells(pool, &context, &error);
    report_progress(is_prepared, &context, &error);

    serve_jobs(&context);
    while (wait(NULL) >= 0 || errno == EINTR)
        continue;
    _exit(0);
}
