#include "builder/mcp/child.h"

#include "base/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool child_watch(Child *child, pid_t pid, Error *error) {
    *child = (Child){.pid = pid, .ended = (int)syscall(SYS_pidfd_open, pid, 0)};
    if (child->ended >= 0)
        return true;

    error_set_errno(error, "cannot watch a process");
    child_reap(child);
    return false;
}

bool child_fork(Child *child, Error *error) {
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid < 0)
        return FAIL_ERRNO(error, "cannot start a process");
    if (pid > 0)
        return child_watch(child, pid, error);

    *child = (Child){.pid = 0, .ended = -1};
    if (setsid() < 0)
        _exit(EXIT_FAILURE);
    if (!process_die_with(parent))
        _exit(EXIT_FAILURE);
    return true;
}

/* Until the child is reaped, its number cannot pass to another process or group. */
static void signal_group(const Child *child, int number) {
    /* A child that has not yet called setsid has no group of its own. */
    const bool has_group = kill(-child->pid, number) == 0;
    if (!has_group)
        (void)kill(child->pid, number);
}

void child_terminate(const Child *child, int milliseconds) {
    struct pollfd watched = {.fd = child->ended, .events = POLLIN};
    signal_group(child, SIGTERM);
    /* However the wait ends, child_reap comes next. */
    (void)poll(&watched, 1, milliseconds);
}

bool child_reap(Child *child) {
    if (child->pid <= 0)
        return false;

    int status = 0;
    signal_group(child, SIGKILL);
    const bool is_reaped = TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)) == child->pid;
    fd_close(&child->ended);
    *child = (Child){.pid = 0, .ended = -1};
    return is_reaped && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
