#include "examiner/sandbox/kernel_features.h"

#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/launcher_protocol.h"
#include "examiner/sandbox/loopback.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/privileges.h"
#include "examiner/sandbox/seccomp.h"
#include "examiner/sandbox/user_ids.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

const char *const TRIAL_NAMES[TRIAL_COUNT] = {
    "user namespaces", "other namespaces", "mounts", "proc", "loopback", "seccomp"};

static const long NAMESPACES[TRIAL_COUNT] = {
    [TRIAL_NAMESPACES] =
        CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP,
    [TRIAL_MOUNTS] = CLONE_NEWNS,
    [TRIAL_PROC] = CLONE_NEWNS | CLONE_NEWPID,
    [TRIAL_LOOPBACK] = CLONE_NEWNET,
};

/* The trial's mounts cannot reach the host: the kernel propagates none out of a mount namespace
 * that belongs to a new user namespace. */
static bool attempt(Trial trial, uid_t user, gid_t group, Error *error) {
    SCOPED_POOL(local);
    SyscallFilter filter;
    switch (trial) {
    case TRIAL_USER_NAMESPACES:
        return user_ids_map_cell(user, group, error);
    case TRIAL_MOUNTS:
        if (!mount_disk("/dev", MIB, error))
            return false;
        return mount_restrict("/dev", MOUNT_SEALED | MOUNT_NO_LINKS, error);
    case TRIAL_PROC:
        return mount_fresh("proc", "/proc", MS_NODEV | MS_NOEXEC, NULL, error);
    case TRIAL_LOOPBACK:
        return loopback_bring_up(error);
    case TRIAL_FILTER:
        if (!syscall_filter_compile(local, false, &filter, error))
            return false;
        if (!privileges_drop(error))
            return false;
        return syscall_filter_load(&filter, error);
    default:
        return true;
    }
}

bool trial_run(Trial trial, Error *error) {
    const uid_t user = geteuid();
    const gid_t group = getegid();
    SCOPED_FD int near_end = -1;
    SCOPED_FD int far_end = -1;
    Progress progress = {0};
    if (!channel_open(&near_end, &far_end))
        return FAIL_ERRNO(error, "cannot open a channel");
    const long child =
        syscall(SYS_clone, CLONE_NEWUSER | NAMESPACES[trial] | SIGCHLD, NULL, NULL, NULL, NULL);
    if (child < 0)
        return FAIL_ERRNO(error, "cannot create the namespaces");
    if (child == 0) {
        progress.worked = attempt(trial, user, group, &progress.error);
        const bool is_sent = channel_send(far_end, &progress, sizeof progress, NULL, 0);
        _exit(is_sent ? 0 : 1);
    }
    fd_close(&far_end);
    const bool answered = channel_receive(near_end, &progress, sizeof progress, NULL, 0);
    if (TEMP_FAILURE_RETRY(waitpid((pid_t)child, NULL, 0)) < 0 || !answered)
        return FAIL(error, "the trial was killed");
    *error = progress.error;
    return progress.worked;
}
