#include "examiner/sandbox/supervisor.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/prepare/setup_changes.h"
#include "examiner/sandbox/cell.h"
#include "examiner/sandbox/cgroup.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/loopback.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/no_sandbox.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/exec_server.h"
#include "examiner/sandbox/split/file_use_check.h"
#include "examiner/sandbox/split/standin_tree.h"
#include "examiner/sandbox/step_result.h"
#include "examiner/sandbox/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK_SIZE = 64 * 1024 };

typedef struct {
    const SandboxContext *context;
    const JobSettings *settings;
    const int *fds; /* JOB_FDS */
    Cell check;     /* the cell that runs the command, whatever the kind of job */
    Cell workspace; /* under split only */
    Cgroup cgroup;
    int other_disk; /* the shared folder's disk, or the disk of a step of setup; or -1 */
    int output;     /* the reading end of the pipe that the command writes to */
    uint64_t output_size;
    const char *bare_folder;
    Outcome outcome; /* an error until a cell reports that the command has ended */
    FileUseCheck file_use;
    uint64_t deadline;
} Supervisor;

/* Makes the outcome an error with this cause. Always returns false, as FAIL does. */
static bool stop_for(Supervisor *supervisor, Cause cause) {
    const Limits *limits = &supervisor->settings->limits;
    const struct {
        const char *key;
        uint64_t value;
        const char *unit;
    } LIMITS[CAUSE_COUNT] = {[CAUSE_TIMEOUT] = {"timeout", limits->timeout, " seconds"},
                             [CAUSE_MEMORY] = {"limits.memory", limits->memory, " bytes"},
                             [CAUSE_PROCESSES] = {"limits.processes", limits->processes, ""},
                             [CAUSE_DISK] = {"limits.disk", limits->disk, " bytes"},
                             [CAUSE_OUTPUT] = {"limits.output", limits->output, " bytes"}};
    supervisor->outcome.result = RESULT_ERROR;
    supervisor->outcome.cause = cause;
    if (!LIMITS[cause].key)
        return FAIL(&supervisor->outcome.detail, "its cell was killed, or ended without a report");
    return FAIL(&supervisor->outcome.detail, "stopped by %s: %" PRIu64 "%s", LIMITS[cause].key,
                LIMITS[cause].value, LIMITS[cause].unit);
}

static bool watch_disk(Supervisor *supervisor, const char *path, Error *error) {
    supervisor->other_disk = open(path, O_PATH | O_CLOEXEC);
    if (supervisor->other_disk < 0)
        return FAIL_ERRNO(error, "cannot open %s", path);
    return true;
}

/* The supervisor enters namespaces of its own, which both cells of a split job then start from. */
static bool enter_job_namespaces(const JobSettings *settings, Error *error) {
    const int namespaces = settings->network ? CLONE_NEWNS : CLONE_NEWNS | CLONE_NEWNET;
    if (unshare(namespaces) != 0)
        return FAIL_ERRNO(error, "cannot create a job's namespaces");
    if (settings->network)
        return true;
    return loopback_bring_up(error);
}

/* The two cells of a split job have three things in common: a folder; the exec server, whose socket
 * only the check's cell can reach; and a loopback, unless the check has the host's network. */
static bool start_workspace_cell(Supervisor *supervisor, Error *error) {
    const JobSettings *settings = supervisor->settings;
    SCOPED_FD int exec_server = -1;
    if (!enter_job_namespaces(settings, error))
        return false;
    if (!mount_disk(STAGING_ROOT_JOB, settings->limits.disk, error))
        return false;
    if (!folder_make(JOB_SHARED, 0755, error))
        return false;
    if (!exec_server_open(JOB_EXEC_SERVER, &exec_server, error))
        return false;
    if (!watch_disk(supervisor, STAGING_ROOT_JOB, error))
        return false;

    const CellPlan plan = {
        .context = supervisor->context,
        .settings = settings,
        .kind = CELL_WORKSPACE_SIDE,
        /* If the job has the host's network, only the check gets it, and not the builder's code. */
        .has_own_network = settings->network,
        .work = exec_server,
        .output = -1,
        .stream = -1,
        .cgroup = supervisor->cgroup.fd,
    };
    return cell_start(&plan, &supervisor->workspace, error);
}

static bool prepare_bare_job(Pool *pool, Supervisor *supervisor, Error *error) {
    if (!no_sandbox_adopt_orphans(error))
        return false;
    const char *parent = pool_printf(pool, "%s/jobs", supervisor->context->plan.folder);
    const char *folder = NULL;
    if (!temp_folder_make(pool, parent, &folder, error))
        return false;
    supervisor->bare_folder = folder;
    return true;
}

static bool prepare_step_disk(Pool *pool, Supervisor *supervisor, Error *error) {
    const JobSettings *step = supervisor->settings;
    if (!layers_clear(step, error))
        return false;
    return watch_disk(supervisor, layer_disk(pool, "", step->variant.lane, step->step), error);
}

static bool start_check_cell(Supervisor *supervisor, CellKind kind, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_ERRNO(error, "cannot make a pipe");
    SCOPED_FD int writing_end = ends[1];
    supervisor->output = ends[0];
    if (fcntl(supervisor->output, F_SETFL, O_NONBLOCK) != 0)
        return FAIL_ERRNO(error, "cannot make a pipe");

    const CellPlan plan = {
        .context = supervisor->context,
        .settings = supervisor->settings,
        .kind = kind,
        /* Under split, the supervisor is in the job's network namespace already. */
        .has_own_network = kind != CELL_CHECK_SIDE && !supervisor->settings->network,
        .folder = supervisor->bare_folder,
        .work = supervisor->fds[JOB_SCRIPT],
        .output = writing_end,
        .stream = supervisor->fds[JOB_STREAM],
        .cgroup = supervisor->cgroup.fd,
    };
    return cell_start(&plan, &supervisor->check, error);
}

static bool start_cells(Pool *pool, Supervisor *supervisor, Error *error) {
    const SandboxContext *context = supervisor->context;
    const JobSettings *settings = supervisor->settings;

    /* The launcher ignores SIGCHLD, which would leave no child's status to wait for. */
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR)
        return FAIL_ERRNO(error, "cannot handle signals");

    if (context->host_features.cgroups &&
        !cgroup_make(context->parent_cgroup, &settings->limits, &supervisor->cgroup, error))
        return false;
    supervisor->outcome.had_cgroup = supervisor->cgroup.fd >= 0;

    if (context->plan.settings.is_bare) {
        if (!prepare_bare_job(pool, supervisor, error))
            return false;
        return start_check_cell(supervisor, CELL_BARE, error);
    }
    if (settings->isolation == ISOLATION_SPLIT) {
        if (!start_workspace_cell(supervisor, error))
            return false;
        return start_check_cell(supervisor, CELL_CHECK_SIDE, error);
    }
    if (settings->kind == JOB_STEP && !prepare_step_disk(pool, supervisor, error))
        return false;
    return start_check_cell(supervisor, CELL_TOGETHER, error);
}

static struct pollfd when_readable(int fd) {
    return (struct pollfd){.fd = fd, .events = POLLIN};
}

/* Warrant cancels a job by closing its end of the reply channel. */
static struct pollfd when_cancelled(const Supervisor *supervisor) {
    return (struct pollfd){.fd = supervisor->fds[JOB_REPLY], .events = POLLRDHUP};
}

static bool await_ready(Supervisor *supervisor, Cell *cell, Error *error) {
    enum { REPORTED, CANCELLED };
    if (cell->pid == 0)
        return true;

    struct pollfd events[] = {
        [REPORTED] = when_readable(cell->channel), [CANCELLED] = when_cancelled(supervisor)};
    if (poll(events, LENGTH(events), -1) < 0 || events[CANCELLED].revents != 0)
        return FAIL(error, "a cell ended before it was ready");

    CellReport report;
    if (!channel_receive(cell->channel, &report, sizeof report, cell->watched, READY_FDS))
        return FAIL(error, "a cell ended before it was ready");
    if (report.kind != REPORT_READY) {
        *error = report.error;
        return false;
    }
    return true;
}

/* Passes the byte that sandbox_start_held sends on to the cell of a held job. */
static bool await_turn(const Supervisor *supervisor, Error *error) {
    char go = 0;
    if (!supervisor->settings->is_held)
        return true;
    if (!channel_receive(supervisor->fds[JOB_REPLY], &go, sizeof go, NULL, 0))
        return FAIL(error, "a cell ended before its turn");
    if (!channel_send(supervisor->check.channel, &go, sizeof go, NULL, 0))
        return FAIL(error, "a cell ended before its turn");
    return true;
}

static bool start_job(Pool *pool, Supervisor *supervisor, Error *error) {
    if (!start_cells(pool, supervisor, error))
        return false;
    if (!await_ready(supervisor, &supervisor->workspace, error))
        return false;
    if (!await_ready(supervisor, &supervisor->check, error))
        return false;
    return await_turn(supervisor, error);
}

/* Moves at most one block of output to JOB_OUTPUT, and sets `moved` if there was any. Returns false
 * if the job must stop. */
static bool collect_output(Supervisor *supervisor, bool *moved) {
    *moved = false;
    if (supervisor->output < 0)
        return true;

    char block[BLOCK_SIZE];
    const ssize_t size = read(supervisor->output, block, sizeof block);
    if (size < 0 && errno == EAGAIN)
        return true;
    if (size < 0)
        return stop_for(supervisor, CAUSE_LOST);
    if (size == 0) {
        fd_close(&supervisor->output);
        return true;
    }

    *moved = true;
    const uint64_t room = supervisor->settings->limits.output - supervisor->output_size;
    const size_t kept = (uint64_t)size < room ? (size_t)size : (size_t)room;
    supervisor->output_size += kept;
    if (!fd_write(supervisor->fds[JOB_OUTPUT], block, kept))
        return stop_for(supervisor, CAUSE_LOST);
    if (kept < (size_t)size)
        return stop_for(supervisor, CAUSE_OUTPUT);
    return true;
}

static Cause exceeded_memory_or_processes(const Supervisor *supervisor) {
    if (supervisor->cgroup.fd >= 0)
        return cgroup_look(&supervisor->cgroup);
    return watchdog_look(&supervisor->check, &supervisor->workspace, &supervisor->settings->limits);
}

/* Returns false if the job must stop. */
static bool check_limits(Supervisor *supervisor) {
    const Cause cause = exceeded_memory_or_processes(supervisor);
    if (cause != CAUSE_NONE)
        return stop_for(supervisor, cause);

    const int disks[] = {supervisor->check.watched[READY_DISK],
                         supervisor->workspace.watched[READY_DISK], supervisor->other_disk};
    for (size_t i = 0; i < LENGTH(disks); i++)
        if (watchdog_disk_is_full(disks[i]))
            return stop_for(supervisor, CAUSE_DISK);
    return true;
}

static void take_error(Supervisor *supervisor, const CellReport *report) {
    Outcome *outcome = &supervisor->outcome;
    (void)stop_for(supervisor, report->cause);
    /* For the limit on processes, the text from stop_for names the limit, and so says more. */
    if (report->cause != CAUSE_PROCESSES)
        outcome->detail = report->error;
    memcpy(outcome->missing, report->missing, sizeof outcome->missing - 1);
    file_use_check_judge_service(&supervisor->file_use, report->service, outcome);
}

static void take_exit(Outcome *outcome, int status) {
    outcome->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome->result = outcome->exit_status == 0 ? RESULT_PASS : RESULT_FAIL;
    outcome->cause = CAUSE_NONE;
}

/* Returns true if the report leaves the job running. */
static bool take_report(Supervisor *supervisor, const Cell *cell) {
    CellReport report;
    int listener = -1;
    if (!channel_receive(cell->channel, &report, sizeof report, &listener, 1))
        return stop_for(supervisor, CAUSE_LOST);

    switch (report.kind) {
    case REPORT_WATCH:
        file_use_check_add(&supervisor->file_use, listener, report.service);
        return true;
    case REPORT_SERVICES_UP:
        supervisor->deadline = clock_ticks() + supervisor->settings->limits.timeout * 1000;
        return true;
    case REPORT_ENDED:
        take_exit(&supervisor->outcome, report.wait_status);
        return false;
    default:
        take_error(supervisor, &report);
        return false;
    }
}

/* The workspace's cell is heard first, and speaks only when it fails. If that cell has died, a
 * check might take the failing stand-ins for a program that refuses bad input, and pass. */
static const Cell *cell_to_hear(const Supervisor *supervisor) {
    struct pollfd event = when_readable(supervisor->workspace.channel);
    if (poll(&event, 1, 0) == 0)
        return &supervisor->check;
    return &supervisor->workspace;
}

/* Returns false if the job must stop. */
static bool check_file_use(Supervisor *supervisor, const struct pollfd *events) {
    Error error;
    const Cause cause = file_use_check_serve(&supervisor->file_use, events, &error);
    if (cause == CAUSE_NONE)
        return true;
    (void)stop_for(supervisor, cause);
    supervisor->outcome.detail = error;
    return false;
}

/* The main loop. Returns true if a cell ended the job, and false if the supervisor stopped it. */
static bool watch_job(Supervisor *supervisor) {
    enum { CHECK, WORKSPACE, OUTPUT, CANCELLED, FIRST_LISTENER };
    const JobSettings *settings = supervisor->settings;
    uint64_t now = clock_ticks();
    uint64_t next_look = now + WATCHDOG_MILLISECONDS;
    supervisor->deadline = now + (settings->lead + settings->limits.timeout) * 1000;

    for (; now < supervisor->deadline; now = clock_ticks()) {
        if (now >= next_look) {
            if (!check_limits(supervisor))
                return false;
            next_look = now + WATCHDOG_MILLISECONDS;
        }

        SCOPED_POOL(local);
        const size_t count = FIRST_LISTENER + supervisor->file_use.watched.count;
        struct pollfd *events = pool_alloc(local, count, sizeof(struct pollfd));
        events[CHECK] = when_readable(supervisor->check.channel);
        events[WORKSPACE] = when_readable(supervisor->workspace.channel);
        events[OUTPUT] = when_readable(supervisor->output);
        events[CANCELLED] = when_cancelled(supervisor);
        file_use_check_fill_events(&supervisor->file_use, events + FIRST_LISTENER);
        if (poll(events, count, (int)(next_look - now)) < 0 || events[CANCELLED].revents)
            return stop_for(supervisor, CAUSE_LOST);

        /* Before any report, since a report may add a listener that has no event yet. */
        if (!check_file_use(supervisor, events + FIRST_LISTENER))
            return false;

        const bool has_report = events[CHECK].revents || events[WORKSPACE].revents;
        if (has_report && !take_report(supervisor, cell_to_hear(supervisor)))
            return true;

        bool moved = false;
        if (events[OUTPUT].revents && !collect_output(supervisor, &moved))
            return false;
    }
    return stop_for(supervisor, CAUSE_TIMEOUT);
}

static void run_started_job(Pool *pool, Supervisor *supervisor) {
    Outcome *outcome = &supervisor->outcome;
    supervisor->file_use = file_use_check_start(pool, supervisor->check.watched[READY_DISK],
                                                supervisor->workspace.watched[READY_DISK]);
    outcome->started = clock_now();
    const uint64_t start = clock_ticks();

    /* If the job has exceeded a limit, that overrides however its command then ended. */
    if (watch_job(supervisor))
        (void)check_limits(supervisor);
    outcome->milliseconds = clock_ticks() - start;

    if (!supervisor->context->plan.settings.is_first_edition)
        file_use_check_conclude(&supervisor->file_use, outcome);
}

/* The job has made this file, so no link on the way is followed, and a FIFO is not waited for. */
static int open_left_file(const Supervisor *supervisor, const char *name, LeftFile *left) {
    SCOPED_POOL(local);
    SCOPED_FD int bare_top = -1;
    int top = supervisor->check.watched[READY_DISK];
    const char *folder = "." CELL_REPORT;
    if (supervisor->bare_folder) {
        bare_top = open(supervisor->bare_folder, O_PATH | O_CLOEXEC);
        top = bare_top;
        folder = path_name(CELL_REPORT);
    }

    const int fd = fd_open_beneath(top, path_join(local, folder, name), O_RDONLY | O_NONBLOCK);
    left->error = fd < 0 ? errno : 0;
    return fd;
}

static void append_left_file(Supervisor *supervisor, int fd, LeftFile *left) {
    if (fd < 0 || supervisor->outcome.result == RESULT_ERROR)
        return;

    SCOPED_POOL(local);
    Buf bytes = buf_new(local);
    if (!fd_read(fd, SANDBOX_LARGEST_REPORT, &bytes)) {
        left->error = errno;
        return;
    }
    if (!fd_write(supervisor->fds[JOB_OUTPUT], bytes.data, bytes.size)) {
        (void)stop_for(supervisor, CAUSE_LOST);
        return;
    }
    left->size = bytes.size;
}

static void await_cells(Supervisor *supervisor) {
    cell_await(&supervisor->check);
    cell_await(&supervisor->workspace);
    cgroup_remove(&supervisor->cgroup);
}

/* The kernel is slow to take a cell's mounts apart. The outcome need not wait for that if only
 * PID 1 is left in each cell, and no later job mounts what the cells wrote. */
static bool may_report_before_teardown(const Supervisor *supervisor) {
    if (supervisor->settings->kind != JOB_CHECK || supervisor->context->plan.settings.is_bare)
        return false;
    return watchdog_is_empty(&supervisor->check) && watchdog_is_empty(&supervisor->workspace);
}

static void kill_cells(Supervisor *supervisor) {
    if (may_report_before_teardown(supervisor)) {
        cell_kill(&supervisor->check);
        cell_kill(&supervisor->workspace);
        return;
    }

    /* The check's cell must be gone first. A stand-in that is still running would write to the
     * output that it has lost the workspace's cell. */
    cell_kill(&supervisor->check);
    cell_await(&supervisor->check);
    cell_kill(&supervisor->workspace);
    await_cells(supervisor);
    if (supervisor->context->plan.settings.is_bare)
        no_sandbox_kill_orphans();
}

/* The last output of a job that was stopped is kept, but does not change why it was stopped. */
static void drain_output(Supervisor *supervisor) {
    const Outcome before = supervisor->outcome;
    bool moved = true;
    while (moved)
        if (!collect_output(supervisor, &moved))
            break;
    if (before.result == RESULT_ERROR)
        supervisor->outcome = before;
}

static void run_job(Supervisor *supervisor) {
    SCOPED_POOL(local);
    const JobSettings *settings = supervisor->settings;
    Outcome *outcome = &supervisor->outcome;

    if (start_job(local, supervisor, &outcome->detail))
        run_started_job(local, supervisor);
    else if (supervisor->cgroup.fd >= 0 && cgroup_look(&supervisor->cgroup) == CAUSE_MEMORY)
        (void)stop_for(supervisor, CAUSE_MEMORY);

    /* Open the job's files now, because a cell's mounts go when it is killed. Read them afterwards,
     * when none of its programs can change them any more. */
    SCOPED_FD int report = -1;
    SCOPED_FD int log = -1;
    if (settings->has_report)
        report = open_left_file(supervisor, REPORT_FILE, &outcome->report);
    if (settings->has_listeners)
        log = open_left_file(supervisor, LOG_FILE, &outcome->log);

    kill_cells(supervisor);
    drain_output(supervisor);
    append_left_file(supervisor, report, &outcome->report);
    append_left_file(supervisor, log, &outcome->log);

    if (settings->kind == JOB_STEP && outcome->result == RESULT_PASS)
        step_result_finish(&supervisor->context->plan, settings, supervisor->fds[JOB_SCRIPT],
                           outcome);
}

static Outcome outcome_of_unstarted_job(void) {
    return (Outcome){
        .result = RESULT_ERROR, .cause = CAUSE_SANDBOX, .exit_status = -1, .started = clock_now()};
}

_Noreturn void supervisor_main(const SandboxContext *context, const JobSettings *settings,
                               const int fds[static JOB_FDS]) {
    Supervisor supervisor = {.context = context,
                             .settings = settings,
                             .fds = fds,
                             .check = CELL_NONE,
                             .workspace = CELL_NONE,
                             .cgroup = CGROUP_NONE,
                             .other_disk = -1,
                             .output = -1,
                             .outcome = outcome_of_unstarted_job()};
    Outcome *outcome = &supervisor.outcome;

    if (settings->kind == JOB_RESTORE) {
        if (setup_changes_snapshot(context, settings, fds[JOB_SCRIPT], &outcome->detail))
            outcome->result = RESULT_PASS;
    } else if (settings->kind == JOB_STANDINS) {
        if (standin_tree_make(context, &outcome->detail))
            outcome->result = RESULT_PASS;
    } else {
        run_job(&supervisor);
    }

    const bool sent = channel_send(fds[JOB_REPLY], outcome, sizeof *outcome, NULL, 0);
    await_cells(&supervisor);
    _exit(sent ? 0 : 1);
}

void supervisor_refuse(int reply, const Error *error) {
    Outcome outcome = outcome_of_unstarted_job();
    outcome.detail = *error;
    /* If even this fails, warrant sees the channel close, and records an error itself. */
    const bool sent = channel_send(reply, &outcome, sizeof outcome, NULL, 0);
    (void)sent;
}
