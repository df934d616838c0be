/* Start reading at confine(), which lists the steps that make a cell. */
#include "examiner/sandbox/cell_init.h"

#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/command.h"
#include "examiner/sandbox/loopback.h"
#include "examiner/sandbox/no_sandbox.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/privileges.h"
#include "examiner/sandbox/rootfs.h"
#include "examiner/sandbox/serialize.h"
#include "examiner/sandbox/split/exec_server.h"
#include "examiner/sandbox/user_ids.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel's limit lies a little above the job's, so that the watchdog can see a job exceed its
 * own limit. */
enum { SPARE_PROCESSES = 8 };

typedef struct {
    const CellPlan *plan;
    uid_t outer_user;
    gid_t outer_group;
    int channel;            /* to the supervisor */
    int watched[READY_FDS]; /* sent with REPORT_READY */
    Job job;                /* stays empty on the workspace side */
} Init;

/* Standard input is /dev/null already. A cell without an output writes there too. */
static bool redirect_standard_streams(const CellPlan *plan) {
    const int output = plan->output >= 0 ? plan->output : STDIN_FILENO;
    if (dup2(output, STDOUT_FILENO) < 0)
        return false;
    if (dup2(output, STDERR_FILENO) < 0)
        return false;

    if (plan->stream < 0)
        return true;
    if (dup2(plan->stream, STDIN_FILENO) < 0)
        return false;
    return dup2(plan->stream, STDOUT_FILENO) >= 0;
}

/* Closes every descriptor but the standard three, `one` and `other`. */
static bool close_all_except(int one, int other) {
    const unsigned low = (unsigned)(one < other ? one : other);
    const unsigned high = (unsigned)(one < other ? other : one);
    const struct {
        unsigned first;
        unsigned last;
    } gaps[] = {{STDERR_FILENO + 1, low - 1}, {low + 1, high - 1}, {high + 1, ~0U}};

    for (size_t i = 0; i < LENGTH(gaps); i++) {
        if (gaps[i].first > gaps[i].last)
            continue;
        if (close_range(gaps[i].first, gaps[i].last, 0) != 0)
            return false;
    }
    return true;
}

static bool leave_launcher(const Init *init, Error *error) {
    if (!redirect_standard_streams(init->plan))
        return FAIL_ERRNO(error, "cannot redirect the standard streams");

    /* Namespaces do not confine an open descriptor, and the supervisor's lead out of the cell. */
    if (!close_all_except(init->channel, init->plan->work))
        return FAIL_ERRNO(error, "cannot close the supervisor's descriptors");

    /* A process group spans PID namespaces, so a signal to ours would reach the supervisor. */
    if (setsid() < 0)
        return FAIL_ERRNO(error, "cannot leave the launcher's session");
    return true;
}

/* The script may be hidden, so the workspace side, which runs the builder's code, never gets it. */
static bool read_script(Pool *pool, Init *init, Error *error) {
    if (init->plan->kind == CELL_WORKSPACE_SIDE)
        return true;
    if (!script_unpack(pool, init->plan->work, &init->job))
        return FAIL_ERRNO(error, "cannot read the job");
    return true;
}

static bool open_for_supervisor(int watched[static READY_FDS], Error *error) {
    watched[READY_PROC] = open("/proc", O_PATH | O_CLOEXEC);
    watched[READY_DISK] = open("/", O_PATH | O_CLOEXEC);
    watched[READY_SEGMENTS] = open("/proc/sysvipc/shm", O_RDONLY | O_CLOEXEC);
    if (watched[READY_PROC] < 0 || watched[READY_DISK] < 0)
        return FAIL_ERRNO(error, "cannot open the cell's root");
    return true;
}

/* Lowers the hard limit too, so that the cell cannot raise the soft one again. */
static bool lower_limit(__rlimit_resource_t resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    if (most < limit.rlim_max)
        limit.rlim_max = most;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

/* There is no RLIMIT_AS, because V8, the JVM and sanitizers reserve far more memory than they use.
 * The cgroup or the watchdog limits memory instead. */
static bool set_limits_and_hostname(const Limits *limits, Error *error) {
    if (!lower_limit(RLIMIT_NPROC, limits->processes + SPARE_PROCESSES))
        return FAIL_ERRNO(error, "cannot set the cell's limits and name");

    /* A limit of one byte, unlike zero, also keeps the kernel from piping a check's memory to the
     * host's collector of core dumps. */
    if (!lower_limit(RLIMIT_CORE, 1))
        return FAIL_ERRNO(error, "cannot set the cell's limits and name");

    if (sethostname(CELL_NAME, strlen(CELL_NAME)) != 0)
        return FAIL_ERRNO(error, "cannot set the cell's limits and name");
    return true;
}

/* If the supervisor has gone already, no signal will come. But then REPORT_READY cannot be sent,
 * which ends the cell as well. */
static bool die_with_supervisor(Error *error) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
        return FAIL_ERRNO(error, "cannot watch the supervisor");
    return true;
}

/* Turns a process in new namespaces into a cell. If any step fails, the job is not run. */
static bool confine(Init *init, Error *error) {
    const CellPlan *plan = init->plan;

    /* First, because a user that is not mapped can create no file on the cell's disk. */
    if (!user_ids_map_cell(init->outer_user, init->outer_group, error))
        return false;

    /* Mounts need CAP_SYS_ADMIN. After this step the staging root is out of reach. */
    if (!rootfs_build(plan, &init->job.secrets, error))
        return false;

    /* After the change of root, so that "/" and "/proc" are the cell's own. */
    if (!open_for_supervisor(init->watched, error))
        return false;

    /* The interface needs CAP_NET_ADMIN, and the hostname CAP_SYS_ADMIN. */
    if (plan->has_own_network && !loopback_bring_up(error))
        return false;
    if (!set_limits_and_hostname(&plan->settings->limits, error))
        return false;

    /* No step below needs a capability. */
    if (!privileges_drop(error))
        return false;

    /* After the drop, because a change of credentials can clear the parent-death signal. */
    if (!die_with_supervisor(error))
        return false;

    /* Last, because the filter refuses calls that the steps above make, such as mount. Every
     * process in the cell inherits the filter, and none can remove it. */
    return syscall_filter_load(&plan->context->filter, error);
}

static bool set_up(Pool *pool, Init *init, Error *error) {
    if (!leave_launcher(init, error))
        return false;
    if (!read_script(pool, init, error))
        return false;
    if (init->plan->kind != CELL_BARE)
        return confine(init, error);

    if (!no_sandbox_prepare(init->plan, error))
        return false;
    return die_with_supervisor(error);
}

static void report_ready(Init *init) {
    size_t count = 0;
    while (count < READY_FDS && init->watched[count] >= 0)
        count++;

    const CellReport ready = {.kind = REPORT_READY};
    if (!channel_send(init->channel, &ready, sizeof ready, init->watched, count))
        _exit(1);
    for (size_t i = 0; i < count; i++)
        fd_close(&init->watched[i]);
}

static void run_job(const Init *init, CellReport *report) {
    const CellPlan *plan = init->plan;
    if (plan->kind == CELL_WORKSPACE_SIDE) {
        exec_server_serve(plan->work, report);
        return;
    }

    char go = 0;
    if (plan->settings->is_held && !channel_receive(init->channel, &go, sizeof go, NULL, 0))
        return;
    command_run(plan, &init->job, init->channel, report);
}

_Noreturn void cell_init_main(const CellPlan *plan, uid_t user, gid_t group, int channel) {
    SCOPED_POOL(pool);
    Init init = {.plan = plan,
                 .outer_user = user,
                 .outer_group = group,
                 .channel = channel,
                 .watched = {-1, -1, -1}};
    CellReport report = {.kind = REPORT_ERROR, .cause = CAUSE_SANDBOX};

    if (set_up(pool, &init, &report.error)) {
        report_ready(&init);
        run_job(&init, &report);
    }

    /* The cell lasts only as long as PID 1. Wait, so that the supervisor can check the limits once
     * more and open the files that the job left. The supervisor then kills PID 1. */
    if (channel_send(channel, &report, sizeof report, NULL, 0))
        (void)poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, -1);
    _exit(1);
}
