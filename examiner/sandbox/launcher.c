#include "examiner/sandbox/launcher.h"

#include "examiner/sandbox/cgroup.h"
#include "examiner/sandbox/staging_root.h"
#include "examiner/sandbox/supervisor.h"
#include "examiner/sandbox/user_ids.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void report(bool worked, const Site *site, const Error *error) {
    const Progress progress = {worked, site->host_features, *error};
    if (!channel_send(LAUNCHER_CHANNEL, &progress, sizeof progress, NULL, 0) || !worked)
        _exit(2);
}

static bool detach(bool is_bare, Error *error) {
    (void)umask(022);
    if (close_range(LAUNCHER_CHANNEL + 1, ~0U, 0) != 0)
        return FAIL_ERRNO(error, "cannot close inherited descriptors");
    /* The kernel reaps the wardens, and a final wait lasts until the last has ended. */
    if (signal(SIGCHLD, SIG_IGN) == SIG_ERR)
        return FAIL_ERRNO(error, "cannot handle signals");
    return is_bare || unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 ||
           FAIL_ERRNO(error, "cannot create a user namespace");
}

static bool prepare(Pool *pool, Site *site, Error *error) {
    int fds[PLAN_FDS];
    if (!channel_receive(LAUNCHER_CHANNEL, &site->plan.terms, sizeof(PlanSettings), fds,
                         PLAN_FDS) ||
        !plan_unpack(pool, fds[PLAN_PAYLOAD], &site->plan))
        return FAIL_ERRNO(error, "cannot read the sandbox's plan");
    fd_close(&fds[PLAN_PAYLOAD]);
    if (site->plan.terms.is_bare)
        return true;
    if (!syscall_filter_compile(pool, site->plan.live.count > 0, &site->filter, error) ||
        !staging_root_build(&site->plan, &site->host_features.overlays, error) ||
        !user_ids_leave_root(error))
        return false;
    site->cgroups = fds[PLAN_CGROUP];
    site->host_features.cgroups = site->cgroups >= 0 && cgroup_is_usable(site->cgroups);
    return true;
}

static void serve(const Site *site) {
    JobSettings terms;
    int fds[JOB_FDS];
    while (channel_receive(LAUNCHER_CHANNEL, &terms, sizeof terms, fds, JOB_FDS)) {
        const pid_t supervisor = fork();
        if (supervisor == 0) {
            fd_close(&(int){LAUNCHER_CHANNEL});
            supervisor_main(site, &terms, fds);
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
    Site site = {0};
    Error error = {0};
    if (!channel_receive(LAUNCHER_CHANNEL, &site.plan.terms, sizeof(PlanSettings), NULL, 0))
        die(SANDBOX_LAUNCHER " is started only by warrant itself");
    report(detach(site.plan.terms.is_bare, &error), &site, &error);
    report(prepare(pool, &site, &error), &site, &error);
    serve(&site);
    while (wait(NULL) >= 0 || errno == EINTR)
        continue;
    _exit(0);
}
