#include "builder/mcp/child.h"

#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool child_fork(Child *child, Error *error) {
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid < 0)
        return FAIL_ERRNO(error, "cannot start a process");
    *child = (Child){pid, -1};
    if (pid == 0) {
        if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(EXIT_FAILURE);
        return true;
    }
    child->ended = (int)syscall(SYS_pidfd_open, pid, 0);
    if (child->ended >= 0)
        return true;
    error_set_errno(error, "cannot watch a process");
    child_reap(child);
    return false;
}

/* Until it is reaped, its number cannot pass to another process or group. */
static void tell(const Child *child, int number) {
    const bool has_group = kill(-child->pid, number) == 0;
    if (!has_group)
        (void)kill(child->pid, number);
}

void child_dismiss(const Child *child, int milliseconds) {
    struct pollfd watched = {child->ended, POLLIN, 0};
    tell(child, SIGTERM);
    /* However the wait ends, child_reap comes next. */
    (void)poll(&watched, 1, milliseconds);
}

bool child_reap(Child *child) {
    int status = 0;
    if (child->pid <= 0)
        return false;
    tell(child, SIGKILL);
    const bool is_reaped = TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)) == child->pid;
    fd_close(&child->ended);
    *child = (Child){0, -1};
    return is_reaped && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
