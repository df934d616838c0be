#include "examiner/sandbox/cell.h"

#include "examiner/sandbox/cell_init.h"
#include "examiner/sandbox/cgroup.h"
#include "examiner/sandbox/channel.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns twice, as fork does. The raw system call skips the C library's fork handlers, which is
 * safe because the supervisor has no threads. */
static long clone_into_namespaces(const CellPlan *plan) {
    if (plan->kind == CELL_BARE)
        return fork();

    uint64_t namespaces =
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;
    if (plan->has_own_network)
        namespaces |= CLONE_NEWNET;
    if (plan->cgroup >= 0)
        return cgroup_clone(plan->cgroup, namespaces);
    return syscall(SYS_clone, namespaces | SIGCHLD, NULL, NULL, NULL, NULL);
}

bool cell_start(const CellPlan *plan, Cell *cell, Error *error) {
    /* Read these first: a new user namespace has no IDs until they are mapped. */
    const uid_t user = geteuid();
    const gid_t group = getegid();

    SCOPED_FD int near_end = -1;
    SCOPED_FD int far_end = -1;
    if (!channel_open(&near_end, &far_end))
        return FAIL_ERRNO(error, "cannot open a channel");

    const long pid = clone_into_namespaces(plan);
    if (pid < 0)
        return FAIL_ERRNO(error, "cannot create a cell's namespaces");
    if (pid == 0)
        cell_init_main(plan, user, group, far_end);

    *cell = CELL_NONE;
    cell->pid = (pid_t)pid;
    cell->channel = fd_take(&near_end);
    return true;
}

void cell_kill(const Cell *cell) {
    if (cell->pid > 0)
        (void)kill(cell->pid, SIGKILL); /* our own child, not yet waited for */
}

void cell_await(Cell *cell) {
    if (cell->pid > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(cell->pid, NULL, 0));
    cell->pid = 0;
}
