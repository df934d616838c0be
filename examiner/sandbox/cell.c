#include "examiner/sandbox/cell.h"

#include "examiner/sandbox/cgroup.h"
#include "examiner/sandbox/command.h"
#include "examiner/sandbox/launcher.h"
#include "examiner/sandbox/no_sandbox.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/rootfs.h"
#include "examiner/sandbox/split/exec_server.h"
#include "examiner/sandbox/user_ids.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel's limit lies a little above the check's, so that the watchdog sees it passed. */
enum { SPARE_PROCESSES = 8 };

bool cell_raise_loopback(Error *error) {
    const struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK};
    SCOPED_FD int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return (probe >= 0 && ioctl(probe, SIOCSIFFLAGS, &request) == 0) ||
           FAIL_ERRNO(error, "cannot bring up the loopback interface");
}

/* Standard input is /dev/null already. Leaves only the standard three, `one` and `other`. */
static bool keep_only(const CellPlan *plan, int one, int other, Error *error) {
    const unsigned low = (unsigned)(one < other ? one : other);
    const unsigned high = (unsigned)(one < other ? other : one);
    const unsigned gaps[][2] = {{STDERR_FILENO + 1, low - 1}, {low + 1, high - 1}, {high + 1, ~0U}};
    const int sink = plan->output >= 0 ? plan->output : STDIN_FILENO;
    bool kept = dup2(sink, STDOUT_FILENO) >= 0 && dup2(sink, STDERR_FILENO) >= 0;
    if (plan->stream >= 0)
        kept =
            kept && dup2(plan->stream, STDIN_FILENO) >= 0 && dup2(plan->stream, STDOUT_FILENO) >= 0;
    for (size_t i = 0; i < LENGTH(gaps); i++)
        kept = kept && (gaps[i][0] > gaps[i][1] || close_range(gaps[i][0], gaps[i][1], 0) == 0);
    return (kept && setsid() >= 0) || FAIL_ERRNO(error, "cannot leave the launcher's session");
}

static bool lower_limit(__rlimit_resource_t resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = most < limit.rlim_max ? most : limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

/* No RLIMIT_AS: V8, the JVM and sanitizers reserve far more than they use. A core limit of one
 * byte, unlike zero, also keeps the kernel from piping a check's memory to the host's collector. */
static bool set_limits(const Limits *limits, Error *error) {
    return (lower_limit(RLIMIT_NPROC, limits->processes + SPARE_PROCESSES) &&
            lower_limit(RLIMIT_CORE, 1) && sethostname(CELL_NAME, strlen(CELL_NAME)) == 0) ||
           FAIL_ERRNO(error, "cannot set the cell's limits and name");
}

/* Last, since a change of credentials clears it. If the supervisor is gone already, the report that
 * follows cannot be sent, which ends the cell as well. */
static bool die_with_supervisor(Error *error) {
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 || FAIL_ERRNO(error, "cannot watch the warden");
}

static bool confine(const CellPlan *plan, const Job *job, uid_t user, gid_t group,
                    int watched[static READY_FDS], Error *error) {
    if (!user_ids_map_cell(user, group, error) || !rootfs_build(plan, &job->secrets, error))
        return false;
    watched[READY_PROC] = open("/proc", O_PATH | O_CLOEXEC);
    watched[READY_DISK] = open("/", O_PATH | O_CLOEXEC);
    watched[READY_SEGMENTS] = open("/proc/sysvipc/shm", O_RDONLY | O_CLOEXEC);
    if (watched[READY_PROC] < 0 || watched[READY_DISK] < 0)
        return FAIL_ERRNO(error, "cannot open the cell's root");
    return (!plan->has_own_network || cell_raise_loopback(error)) &&
           set_limits(&plan->terms->limits, error) && user_ids_drop_privileges(error) &&
           die_with_supervisor(error) && syscall_filter_load(&plan->site->filter, error);
}

static bool read_script(Pool *pool, const CellPlan *plan, Job *job, Error *error) {
    return plan->kind == CELL_WORKSPACE_SIDE || script_unpack(pool, plan->work, job) ||
           FAIL_ERRNO(error, "cannot read the job");
}

static void announce_ready(int channel, int watched[static READY_FDS]) {
    const CellReport ready = {.kind = REPORT_READY};
    size_t count = 0;
    while (count < READY_FDS && watched[count] >= 0)
        count++;
    if (!channel_send(channel, &ready, sizeof ready, watched, count))
        _exit(1);
    for (size_t i = 0; i < count; i++)
        fd_close(&watched[i]);
}

static _Noreturn void cell_main(const CellPlan *plan, uid_t user, gid_t group, int channel) {
    SCOPED_POOL(pool);
    CellReport report = {.kind = REPORT_ERROR, .cause = CAUSE_SANDBOX};
    Error *error = &report.error;
    Job job = {0};
    int watched[READY_FDS] = {-1, -1, -1};
    if (keep_only(plan, channel, plan->work, error) && read_script(pool, plan, &job, error) &&
        (plan->kind == CELL_BARE ? bare_prepare(plan, error) && die_with_supervisor(error)
                                 : confine(plan, &job, user, group, watched, error))) {
        announce_ready(channel, watched);
        if (plan->kind == CELL_WORKSPACE_SIDE)
            exec_server_serve(plan->work, &report);
        else if (!plan->terms->is_held || channel_receive(channel, &(char){0}, 1, NULL, 0))
            command_run(plan, &job, channel, &report);
    }
    /* The supervisor takes a last look, and then kills PID 1, and with it all that is left. */
    if (channel_send(channel, &report, sizeof report, NULL, 0))
        (void)poll(&(struct pollfd){channel, POLLIN, 0}, 1, -1);
    _exit(1);
}

bool cell_start(const CellPlan *plan, Cell *cell, Error *error) {
    const uint64_t namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC |
                                CLONE_NEWUTS | CLONE_NEWCGROUP |
                                (plan->has_own_network ? CLONE_NEWNET : 0);
    const uid_t user = geteuid();
    const gid_t group = getegid();
    SCOPED_FD int near_end = -1;
    SCOPED_FD int far_end = -1;
    if (!channel_open(&near_end, &far_end))
        return FAIL_ERRNO(error, "cannot open a channel");
    /* With no stack given, clone returns twice as fork does. The supervisor has no threads. */
    const long pid = plan->kind == CELL_BARE ? fork()
                     : plan->cgroup >= 0
                         ? cgroup_clone(plan->cgroup, namespaces)
                         : syscall(SYS_clone, namespaces | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid < 0)
        return FAIL_ERRNO(error, "cannot create a cell's namespaces");
    if (pid == 0)
        cell_main(plan, user, group, far_end);
    *cell = (Cell){(pid_t)pid, fd_take(&near_end), {-1, -1, -1}};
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
