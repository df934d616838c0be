#include "examiner/sandbox/supervisor.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/prepare/setup_changes.h"
#include "examiner/sandbox/cgroup.h"
#include "examiner/sandbox/launcher.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/no_sandbox.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/secret_scan.h"
#include "examiner/sandbox/split/exec_server.h"
#include "examiner/sandbox/split/file_use_check.h"
#include "examiner/sandbox/split/standin_tree.h"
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
    const JobSettings *terms;
    const int *fds;
    Cell check;
    Cell workspace;
    Cgroup cgroup;
    int other_disk; /* the shared folder's, or a step's */
    int output;     /* the reading end of the check's pipe */
    uint64_t output_size;
    const char *bare_folder;
    Outcome outcome;
    Observer observer;
    uint64_t deadline;
} Supervisor;

/* Always false. */
static bool stop_for(Supervisor *supervisor, Cause cause) {
    const Limits *limits = &supervisor->terms->limits;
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
    return supervisor->other_disk >= 0 || FAIL_ERRNO(error, "cannot open %s", path);
}

/* The two cells share a loopback, unless the check has the host's network; a folder; and the exec
 * server, which only the check's side can reach. */
static bool start_workspace_side(Supervisor *supervisor, const Site *site, Error *error) {
    const JobSettings *terms = supervisor->terms;
    SCOPED_FD int exec_server = -1;
    if (unshare(CLONE_NEWNS | (terms->network ? 0 : CLONE_NEWNET)) != 0)
        return FAIL_ERRNO(error, "cannot create a job's namespaces");
    if ((!terms->network && !cell_raise_loopback(error)) ||
        !mount_disk(STAGING_ROOT_JOB, terms->limits.disk, error) ||
        !folder_make(JOB_SHARED, 0755, error) ||
        !exec_server_open(JOB_EXEC_SERVER, &exec_server, error) ||
        !watch_disk(supervisor, STAGING_ROOT_JOB, error))
        return false;
    const CellPlan plan = {site, terms, CELL_WORKSPACE_SIDE,  terms->network, NULL, exec_server,
                           -1,   -1,    supervisor->cgroup.fd};
    return cell_start(&plan, &supervisor->workspace, error);
}

static bool start_cells(Pool *pool, Supervisor *supervisor, const Site *site, Error *error) {
    const JobSettings *terms = supervisor->terms;
    CellPlan plan = {site,
                     terms,
                     CELL_TOGETHER,
                     !terms->network,
                     NULL,
                     supervisor->fds[JOB_SCRIPT],
                     -1,
                     supervisor->fds[JOB_STREAM],
                     -1};
    int ends[2];
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR)
        return FAIL_ERRNO(error, "cannot handle signals");
    if (site->host_features.cgroups &&
        !cgroup_make(site->cgroups, &terms->limits, &supervisor->cgroup, error))
        return false;
    plan.cgroup = supervisor->cgroup.fd;
    supervisor->outcome.had_cgroup = plan.cgroup >= 0;
    if (site->plan.terms.is_bare) {
        plan.kind = CELL_BARE;
        if (!bare_adopt_orphans(error) ||
            !temp_folder_make(pool, pool_printf(pool, "%s/jobs", site->plan.folder), &plan.folder,
                              error))
            return false;
        supervisor->bare_folder = plan.folder;
    } else if (terms->isolation == ISOLATION_SPLIT) {
        plan.kind = CELL_CHECK_SIDE;
        plan.has_own_network = false;
        if (!start_workspace_side(supervisor, site, error))
            return false;
    } else if (terms->kind == JOB_STEP &&
               !(layers_clear(terms, error) &&
                 watch_disk(supervisor, layer_disk(pool, "", terms->variant.lane, terms->step),
                            error))) {
        return false;
    }
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_ERRNO(error, "cannot make a pipe");
    SCOPED_FD int writing_end = ends[1];
    supervisor->output = ends[0];
    plan.output = writing_end;
    return (fcntl(supervisor->output, F_SETFL, O_NONBLOCK) == 0 ||
            FAIL_ERRNO(error, "cannot make a pipe")) &&
           cell_start(&plan, &supervisor->check, error);
}

static bool await_ready(Supervisor *supervisor, Cell *cell, Error *error) {
    struct pollfd events[] = {{cell->channel, POLLIN, 0},
                              {supervisor->fds[JOB_REPLY], POLLRDHUP, 0}};
    CellReport report;
    if (cell->pid == 0)
        return true;
    if (poll(events, LENGTH(events), -1) < 0 || events[1].revents != 0 ||
        !channel_receive(cell->channel, &report, sizeof report, cell->watched, READY_FDS))
        return FAIL(error, "a cell ended before it was ready");
    if (report.kind != REPORT_READY)
        *error = report.error;
    return report.kind == REPORT_READY;
}

static bool await_turn(const Supervisor *supervisor, Error *error) {
    char go = 0;
    return !supervisor->terms->is_held ||
           (channel_receive(supervisor->fds[JOB_REPLY], &go, sizeof go, NULL, 0) &&
            channel_send(supervisor->check.channel, &go, sizeof go, NULL, 0)) ||
           FAIL(error, "a cell ended before its turn");
}

/* Moves at most one block. `moved` tells whether there was any. */
static bool collect_output(Supervisor *supervisor, bool *moved) {
    char block[BLOCK_SIZE];
    const ssize_t size =
        supervisor->output >= 0 ? read(supervisor->output, block, sizeof block) : 0;
    *moved = size > 0;
    if (size == 0)
        fd_close(&supervisor->output);
    if (size <= 0)
        return size == 0 || errno == EAGAIN || stop_for(supervisor, CAUSE_LOST);
    const uint64_t room = supervisor->terms->limits.output - supervisor->output_size;
    const size_t kept = (uint64_t)size < room ? (size_t)size : (size_t)room;
    supervisor->output_size += kept;
    if (!fd_write(supervisor->fds[JOB_OUTPUT], block, kept))
        return stop_for(supervisor, CAUSE_LOST);
    return kept == (size_t)size || stop_for(supervisor, CAUSE_OUTPUT);
}

static bool check_limits(Supervisor *supervisor) {
    const int disks[] = {supervisor->check.watched[READY_DISK],
                         supervisor->workspace.watched[READY_DISK], supervisor->other_disk};
    Cause cause =
        supervisor->cgroup.fd >= 0
            ? cgroup_look(&supervisor->cgroup)
            : watchdog_look(&supervisor->check, &supervisor->workspace, &supervisor->terms->limits);
    for (size_t i = 0; i < LENGTH(disks) && cause == CAUSE_NONE; i++)
        if (watchdog_disk_is_full(disks[i]))
            cause = CAUSE_DISK;
    return cause == CAUSE_NONE || stop_for(supervisor, cause);
}

static void take_error(Supervisor *supervisor, const CellReport *report) {
    Outcome *outcome = &supervisor->outcome;
    (void)stop_for(supervisor, report->cause);
    if (report->cause != CAUSE_PROCESSES)
        outcome->detail = report->error;
    memcpy(outcome->missing, report->missing, sizeof outcome->missing - 1);
    observer_judge_service(&supervisor->observer, report->service, outcome);
}

/* True if the report leaves the job running. */
static bool take_report(Supervisor *supervisor, const Cell *cell) {
    Outcome *outcome = &supervisor->outcome;
    CellReport report;
    int listener = -1;
    if (!channel_receive(cell->channel, &report, sizeof report, &listener, 1))
        return stop_for(supervisor, CAUSE_LOST);
    if (report.kind == REPORT_WATCH) {
        observer_add(&supervisor->observer, listener, report.service);
        return true;
    }
    if (report.kind == REPORT_SERVICES_UP) {
        supervisor->deadline = clock_ticks() + supervisor->terms->limits.timeout * 1000;
        return true;
    }
    if (report.kind != REPORT_ENDED) {
        take_error(supervisor, &report);
        return false;
    }
    const int status = report.wait_status;
    outcome->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome->result = outcome->exit_status == 0 ? RESULT_PASS : RESULT_FAIL;
    outcome->cause = CAUSE_NONE;
    return false;
}

/* A check may take the workspace side's silence for the program's refusal, so its result counts
 * only if that side has lasted. */
static const Cell *cell_to_hear(const Supervisor *supervisor) {
    struct pollfd event = {supervisor->workspace.channel, POLLIN, 0};
    return poll(&event, 1, 0) == 0 ? &supervisor->check : &supervisor->workspace;
}

static bool observe(Supervisor *supervisor, const struct pollfd *events) {
    Error error;
    const Cause cause = observer_serve(&supervisor->observer, events, &error);
    if (cause == CAUSE_NONE)
        return true;
    (void)stop_for(supervisor, cause);
    supervisor->outcome.detail = error;
    return false;
}

/* True if a cell has reported its end. */
static bool watch(Supervisor *supervisor) {
    enum { CHECK, WORKSPACE, OUTPUT, CANCELLED, WATCHED };
    uint64_t now = clock_ticks();
    uint64_t next_look = now + WATCHDOG_MILLISECONDS;
    supervisor->deadline =
        now + (supervisor->terms->lead + supervisor->terms->limits.timeout) * 1000;
    for (; now < supervisor->deadline; now = clock_ticks()) {
        SCOPED_POOL(local);
        const size_t count = WATCHED + supervisor->observer.watched.count;
        struct pollfd *events = pool_alloc(local, count, sizeof(struct pollfd));
        events[CHECK] = (struct pollfd){supervisor->check.channel, POLLIN, 0};
        events[WORKSPACE] = (struct pollfd){supervisor->workspace.channel, POLLIN, 0};
        events[OUTPUT] = (struct pollfd){supervisor->output, POLLIN, 0};
        events[CANCELLED] = (struct pollfd){supervisor->fds[JOB_REPLY], POLLRDHUP, 0};
        observer_fill_events(&supervisor->observer, events + WATCHED);
        bool moved = false;
        if (now >= next_look) {
            if (!check_limits(supervisor))
                return false;
            next_look = now + WATCHDOG_MILLISECONDS;
        }
        if (poll(events, count, (int)(next_look - now)) < 0 || events[CANCELLED].revents)
            return stop_for(supervisor, CAUSE_LOST);
        if (!observe(supervisor, events + WATCHED))
            return false;
        const bool has_report = events[CHECK].revents || events[WORKSPACE].revents;
        if (has_report && !take_report(supervisor, cell_to_hear(supervisor)))
            return true;
        if (events[OUTPUT].revents && !collect_output(supervisor, &moved))
            return false;
    }
    return stop_for(supervisor, CAUSE_TIMEOUT);
}

/* Only a living cell has its mounts, so this comes before its end. */
static int open_left_file(const Supervisor *supervisor, const char *name, LeftFile *left) {
    SCOPED_POOL(local);
    SCOPED_FD int bare =
        supervisor->bare_folder ? open(supervisor->bare_folder, O_PATH | O_CLOEXEC) : -1;
    const int top = supervisor->bare_folder ? bare : supervisor->check.watched[READY_DISK];
    const char *folder = supervisor->bare_folder ? path_name(CELL_REPORT) : "." CELL_REPORT;
    const int fd = fd_open_beneath(top, path_join(local, folder, name), O_RDONLY | O_NONBLOCK);
    left->error = fd < 0 ? errno : 0;
    return fd;
}

static void pass_left_file(Supervisor *supervisor, int fd, LeftFile *left) {
    SCOPED_POOL(local);
    Buf bytes = buf_new(local);
    if (fd < 0 || supervisor->outcome.result == RESULT_ERROR)
        return;
    if (!fd_read(fd, SANDBOX_LARGEST_REPORT, &bytes))
        left->error = errno;
    else if (fd_write(supervisor->fds[JOB_OUTPUT], bytes.data, bytes.size))
        left->size = bytes.size;
    else
        (void)stop_for(supervisor, CAUSE_LOST);
}

static bool search_layer(const Supervisor *supervisor, const Site *site, Error *error) {
    SCOPED_POOL(local);
    const JobSettings *terms = supervisor->terms;
    const char *root = site->plan.terms.is_bare ? site->plan.folder : "";
    const char *disk = layer_disk(local, root, terms->variant.lane, terms->step);
    const int script = supervisor->fds[JOB_SCRIPT];
    Job job = {0};
    /* The cell has read it to its end. */
    if (lseek(script, 0, SEEK_SET) != 0 || !script_unpack(local, script, &job))
        return FAIL_ERRNO(error, "cannot read the job");
    return secret_scan_refuse(path_join(local, disk, "upper"), &job.secrets, error);
}

static void check_secrets(Supervisor *supervisor, const Site *site) {
    Outcome *outcome = &supervisor->outcome;
    const bool is_kept = supervisor->terms->kind == JOB_STEP && outcome->result == RESULT_PASS;
    if (!is_kept || site->plan.terms.is_first_edition)
        return;
    if (!search_layer(supervisor, site, &outcome->detail))
        outcome->result = RESULT_FAIL;
}

/* What a step with inputs has made goes to the cache's disk. */
static void keep_result(Supervisor *supervisor, const Site *site) {
    const PlanSettings *setup = &site->plan.terms;
    Outcome *outcome = &supervisor->outcome;
    if (outcome->result == RESULT_PASS && layers_is_apart(setup, supervisor->terms) &&
        !layers_keep(setup->is_bare ? site->plan.folder : "", setup, supervisor->terms,
                     &outcome->detail)) {
        outcome->result = RESULT_ERROR;
        outcome->cause = CAUSE_DISK;
    }
}

static void await_cells(Supervisor *supervisor) {
    cell_await(&supervisor->check);
    cell_await(&supervisor->workspace);
    cgroup_remove(&supervisor->cgroup);
}

static void run_job(Supervisor *supervisor, const Site *site) {
    SCOPED_POOL(local);
    Outcome *outcome = &supervisor->outcome;
    Error *error = &outcome->detail;
    if (start_cells(local, supervisor, site, error) &&
        await_ready(supervisor, &supervisor->workspace, error) &&
        await_ready(supervisor, &supervisor->check, error) && await_turn(supervisor, error)) {
        supervisor->observer = observer_start(local, supervisor->check.watched[READY_DISK],
                                              supervisor->workspace.watched[READY_DISK]);
        outcome->started = clock_now();
        const uint64_t start = clock_ticks();
        /* A limit that was passed explains more than how the command then ended. */
        if (watch(supervisor))
            (void)check_limits(supervisor);
        outcome->milliseconds = clock_ticks() - start;
        if (!site->plan.terms.is_first_edition)
            observer_conclude(&supervisor->observer, outcome);
    } else if (supervisor->cgroup.fd >= 0 && cgroup_look(&supervisor->cgroup) == CAUSE_MEMORY) {
        (void)stop_for(supervisor, CAUSE_MEMORY);
    }
    SCOPED_FD int report = -1;
    SCOPED_FD int log = -1;
    if (supervisor->terms->has_report)
        report = open_left_file(supervisor, REPORT_FILE, &outcome->report);
    if (supervisor->terms->has_listeners)
        log = open_left_file(supervisor, LOG_FILE, &outcome->log);
    /* Taking a cell's mounts apart is slow. The outcome need not wait for that if nothing runs in
     * the cells any more, and no later job mounts what they wrote. */
    const bool is_quiet = supervisor->terms->kind == JOB_CHECK && !site->plan.terms.is_bare &&
                          watchdog_is_empty(&supervisor->check) &&
                          watchdog_is_empty(&supervisor->workspace);
    cell_kill(&supervisor->check);
    /* Else a stand-in that is still there could report the other cell's end in the output. */
    if (!is_quiet)
        cell_await(&supervisor->check);
    cell_kill(&supervisor->workspace);
    if (!is_quiet)
        await_cells(supervisor);
    if (site->plan.terms.is_bare)
        bare_kill_orphans();
    /* The last words of a stopped check are kept, but do not change why it was stopped. */
    const Outcome before = *outcome;
    for (bool moved = true; moved && collect_output(supervisor, &moved);)
        continue;
    if (before.result == RESULT_ERROR)
        *outcome = before;
    pass_left_file(supervisor, report, &outcome->report);
    pass_left_file(supervisor, log, &outcome->log);
    check_secrets(supervisor, site);
    keep_result(supervisor, site);
}

static Outcome unstarted(void) {
    return (Outcome){
        .result = RESULT_ERROR, .cause = CAUSE_SANDBOX, .exit_status = -1, .started = clock_now()};
}

_Noreturn void supervisor_main(const Site *site, const JobSettings *terms,
                               const int fds[static JOB_FDS]) {
    Supervisor supervisor = {.terms = terms,
                             .fds = fds,
                             .check = CELL_NONE,
                             .workspace = CELL_NONE,
                             .cgroup = CGROUP_NONE,
                             .other_disk = -1,
                             .output = -1,
                             .outcome = unstarted()};
    Error *error = &supervisor.outcome.detail;
    bool is_made = false;
    if (terms->kind == JOB_RESTORE)
        is_made = setup_changes_snapshot(site, terms, fds[JOB_SCRIPT], error);
    else if (terms->kind == JOB_STANDINS)
        is_made = standins_make(site, error);
    else
        run_job(&supervisor, site);
    if (is_made)
        supervisor.outcome.result = RESULT_PASS;
    const bool sent =
        channel_send(fds[JOB_REPLY], &supervisor.outcome, sizeof supervisor.outcome, NULL, 0);
    await_cells(&supervisor);
    _exit(sent ? 0 : 1);
}

void supervisor_refuse(int reply, const Error *error) {
    Outcome outcome = unstarted();
    outcome.detail = *error;
    /* If even this fails, warrant sees the channel close, and records an error itself. */
    const bool sent = channel_send(reply, &outcome, sizeof outcome, NULL, 0);
    (void)sent;
}
