#include "examiner/sandbox/warden.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/scratch.h"
#include "examiner/sandbox/bare.h"
#include "examiner/sandbox/cgroup.h"
#include "examiner/sandbox/door.h"
#include "examiner/sandbox/launcher.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/layout.h"
#include "examiner/sandbox/left_secrets.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/observer.h"
#include "examiner/sandbox/standins.h"
#include "examiner/sandbox/watchdog.h"
#include "examiner/view/restore.h"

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
    const JobTerms *terms;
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
} Warden;

/* Always false. */
static bool stop_for(Warden *warden, Cause cause) {
    const Limits *limits = &warden->terms->limits;
    const struct {
        const char *key;
        uint64_t value;
        const char *unit;
    } LIMITS[CAUSE_COUNT] = {[CAUSE_TIMEOUT] = {"timeout", limits->timeout, " seconds"},
                             [CAUSE_MEMORY] = {"limits.memory", limits->memory, " bytes"},
                             [CAUSE_PROCESSES] = {"limits.processes", limits->processes, ""},
                             [CAUSE_DISK] = {"limits.disk", limits->disk, " bytes"},
                             [CAUSE_OUTPUT] = {"limits.output", limits->output, " bytes"}};
    warden->outcome.result = RESULT_ERROR;
    warden->outcome.cause = cause;
    if (!LIMITS[cause].key)
        return FAIL(&warden->outcome.detail, "its cell was killed, or ended without a report");
    return FAIL(&warden->outcome.detail, "stopped by %s: %" PRIu64 "%s", LIMITS[cause].key,
                LIMITS[cause].value, LIMITS[cause].unit);
}

static bool watch_disk(Warden *warden, const char *path, Error *error) {
    warden->other_disk = open(path, O_PATH | O_CLOEXEC);
    return warden->other_disk >= 0 || FAIL_ERRNO(error, "cannot open %s", path);
}

/* The two cells share a loopback, unless the check has the host's network; a folder; and the door,
 * which only the check's side can reach. */
static bool start_workspace_side(Warden *warden, const Site *site, Error *error) {
    const JobTerms *terms = warden->terms;
    SCOPED_FD int door = -1;
    if (unshare(CLONE_NEWNS | (terms->network ? 0 : CLONE_NEWNET)) != 0)
        return FAIL_ERRNO(error, "cannot create a job's namespaces");
    if ((!terms->network && !cell_raise_loopback(error)) ||
        !mount_disk(YARD_JOB, terms->limits.disk, error) || !folder_make(JOB_SHARED, 0755, error) ||
        !door_open(JOB_DOOR, &door, error) || !watch_disk(warden, YARD_JOB, error))
        return false;
    const CellPlan plan = {site, terms, CELL_WORKSPACE_SIDE, terms->network, NULL, door,
                           -1,   -1,    warden->cgroup.fd};
    return cell_start(&plan, &warden->workspace, error);
}

static bool start_cells(Pool *pool, Warden *warden, const Site *site, Error *error) {
    const JobTerms *terms = warden->terms;
    CellPlan plan = {site,
                     terms,
                     CELL_TOGETHER,
                     !terms->network,
                     NULL,
                     warden->fds[JOB_SCRIPT],
                     -1,
                     warden->fds[JOB_STREAM],
                     -1};
    int ends[2];
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR)
        return FAIL_ERRNO(error, "cannot handle signals");
    if (site->means.cgroups && !cgroup_make(site->cgroups, &terms->limits, &warden->cgroup, error))
        return false;
    plan.cgroup = warden->cgroup.fd;
    warden->outcome.had_cgroup = plan.cgroup >= 0;
    if (site->plan.terms.is_bare) {
        plan.kind = CELL_BARE;
        if (!bare_adopt_orphans(error) ||
            !scratch_make(pool, pool_printf(pool, "%s/jobs", site->plan.folder), &plan.folder,
                          error))
            return false;
        warden->bare_folder = plan.folder;
    } else if (terms->isolation == ISOLATION_SPLIT) {
        plan.kind = CELL_CHECK_SIDE;
        plan.has_own_network = false;
        if (!start_workspace_side(warden, site, error))
            return false;
    } else if (terms->kind == JOB_STEP &&
               !(layers_clear(terms, error) &&
                 watch_disk(warden, layer_disk(pool, "", terms->variant.lane, terms->step),
                            error))) {
        return false;
    }
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_ERRNO(error, "cannot make a pipe");
    SCOPED_FD int writing_end = ends[1];
    warden->output = ends[0];
    plan.output = writing_end;
    return (fcntl(warden->output, F_SETFL, O_NONBLOCK) == 0 ||
            FAIL_ERRNO(error, "cannot make a pipe")) &&
           cell_start(&plan, &warden->check, error);
}

static bool await_ready(Warden *warden, Cell *cell, Error *error) {
    struct pollfd events[] = {{cell->channel, POLLIN, 0}, {warden->fds[JOB_REPLY], POLLRDHUP, 0}};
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

static bool await_turn(const Warden *warden, Error *error) {
    char go = 0;
    return !warden->terms->is_held ||
           (channel_receive(warden->fds[JOB_REPLY], &go, sizeof go, NULL, 0) &&
            channel_send(warden->check.channel, &go, sizeof go, NULL, 0)) ||
           FAIL(error, "a cell ended before its turn");
}

/* Moves at most one block. `moved` tells whether there was any. */
static bool collect_output(Warden *warden, bool *moved) {
    char block[BLOCK_SIZE];
    const ssize_t size = warden->output >= 0 ? read(warden->output, block, sizeof block) : 0;
    *moved = size > 0;
    if (size == 0)
        fd_close(&warden->output);
    if (size <= 0)
        return size == 0 || errno == EAGAIN || stop_for(warden, CAUSE_LOST);
    const uint64_t room = warden->terms->limits.output - warden->output_size;
    const size_t kept = (uint64_t)size < room ? (size_t)size : (size_t)room;
    warden->output_size += kept;
    if (!fd_write(warden->fds[JOB_OUTPUT], block, kept))
        return stop_for(warden, CAUSE_LOST);
    return kept == (size_t)size || stop_for(warden, CAUSE_OUTPUT);
}

static bool check_limits(Warden *warden) {
    const int disks[] = {warden->check.watched[READY_DISK], warden->workspace.watched[READY_DISK],
                         warden->other_disk};
    Cause cause = warden->cgroup.fd >= 0
                      ? cgroup_look(&warden->cgroup)
                      : watchdog_look(&warden->check, &warden->workspace, &warden->terms->limits);
    for (size_t i = 0; i < LENGTH(disks) && cause == CAUSE_NONE; i++)
        if (watchdog_disk_is_full(disks[i]))
            cause = CAUSE_DISK;
    return cause == CAUSE_NONE || stop_for(warden, cause);
}

static void take_error(Warden *warden, const CellReport *report) {
    Outcome *outcome = &warden->outcome;
    (void)stop_for(warden, report->cause);
    if (report->cause != CAUSE_PROCESSES)
        outcome->detail = report->error;
    memcpy(outcome->missing, report->missing, sizeof outcome->missing - 1);
    observer_judge_service(&warden->observer, report->service, outcome);
}

/* True if the report leaves the job running. */
static bool take_report(Warden *warden, const Cell *cell) {
    Outcome *outcome = &warden->outcome;
    CellReport report;
    int listener = -1;
    if (!channel_receive(cell->channel, &report, sizeof report, &listener, 1))
        return stop_for(warden, CAUSE_LOST);
    if (report.kind == REPORT_WATCH) {
        observer_add(&warden->observer, listener, report.service);
        return true;
    }
    if (report.kind == REPORT_SERVICES_UP) {
        warden->deadline = clock_ticks() + warden->terms->limits.timeout * 1000;
        return true;
    }
    if (report.kind != REPORT_ENDED) {
        take_error(warden, &report);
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
static const Cell *cell_to_hear(const Warden *warden) {
    struct pollfd event = {warden->workspace.channel, POLLIN, 0};
    return poll(&event, 1, 0) == 0 ? &warden->check : &warden->workspace;
}

static bool observe(Warden *warden, const struct pollfd *events) {
    Error error;
    const Cause cause = observer_serve(&warden->observer, events, &error);
    if (cause == CAUSE_NONE)
        return true;
    (void)stop_for(warden, cause);
    warden->outcome.detail = error;
    return false;
}

/* True if a cell has reported its end. */
static bool watch(Warden *warden) {
    enum { CHECK, WORKSPACE, OUTPUT, CANCELLED, WATCHED };
    uint64_t now = clock_ticks();
    uint64_t next_look = now + WATCHDOG_MILLISECONDS;
    warden->deadline = now + (warden->terms->lead + warden->terms->limits.timeout) * 1000;
    for (; now < warden->deadline; now = clock_ticks()) {
        SCOPED_POOL(local);
        const size_t count = WATCHED + warden->observer.watched.count;
        struct pollfd *events = pool_alloc(local, count, sizeof(struct pollfd));
        events[CHECK] = (struct pollfd){warden->check.channel, POLLIN, 0};
        events[WORKSPACE] = (struct pollfd){warden->workspace.channel, POLLIN, 0};
        events[OUTPUT] = (struct pollfd){warden->output, POLLIN, 0};
        events[CANCELLED] = (struct pollfd){warden->fds[JOB_REPLY], POLLRDHUP, 0};
        observer_fill_events(&warden->observer, events + WATCHED);
        bool moved = false;
        if (now >= next_look) {
            if (!check_limits(warden))
                return false;
            next_look = now + WATCHDOG_MILLISECONDS;
        }
        if (poll(events, count, (int)(next_look - now)) < 0 || events[CANCELLED].revents)
            return stop_for(warden, CAUSE_LOST);
        if (!observe(warden, events + WATCHED))
            return false;
        const bool has_report = events[CHECK].revents || events[WORKSPACE].revents;
        if (has_report && !take_report(warden, cell_to_hear(warden)))
            return true;
        if (events[OUTPUT].revents && !collect_output(warden, &moved))
            return false;
    }
    return stop_for(warden, CAUSE_TIMEOUT);
}

/* Only a living cell has its mounts, so this comes before its end. */
static int open_left_file(const Warden *warden, const char *name, LeftFile *left) {
    SCOPED_POOL(local);
    SCOPED_FD int bare = warden->bare_folder ? open(warden->bare_folder, O_PATH | O_CLOEXEC) : -1;
    const int top = warden->bare_folder ? bare : warden->check.watched[READY_DISK];
    const char *folder = warden->bare_folder ? path_name(CELL_REPORT) : "." CELL_REPORT;
    const int fd = fd_open_beneath(top, path_join(local, folder, name), O_RDONLY | O_NONBLOCK);
    left->error = fd < 0 ? errno : 0;
    return fd;
}

static void pass_left_file(Warden *warden, int fd, LeftFile *left) {
    SCOPED_POOL(local);
    Buf bytes = buf_new(local);
    if (fd < 0 || warden->outcome.result == RESULT_ERROR)
        return;
    if (!fd_read(fd, SANDBOX_LARGEST_REPORT, &bytes))
        left->error = errno;
    else if (fd_write(warden->fds[JOB_OUTPUT], bytes.data, bytes.size))
        left->size = bytes.size;
    else
        (void)stop_for(warden, CAUSE_LOST);
}

static bool search_layer(const Warden *warden, const Site *site, Error *error) {
    SCOPED_POOL(local);
    const JobTerms *terms = warden->terms;
    const char *root = site->plan.terms.is_bare ? site->plan.folder : "";
    const char *disk = layer_disk(local, root, terms->variant.lane, terms->step);
    const int script = warden->fds[JOB_SCRIPT];
    Job job = {0};
    /* The cell has read it to its end. */
    if (lseek(script, 0, SEEK_SET) != 0 || !script_unpack(local, script, &job))
        return FAIL_ERRNO(error, "cannot read the job");
    return left_secrets_refuse(path_join(local, disk, "upper"), &job.secrets, error);
}

static void check_secrets(Warden *warden, const Site *site) {
    Outcome *outcome = &warden->outcome;
    const bool is_kept = warden->terms->kind == JOB_STEP && outcome->result == RESULT_PASS;
    if (!is_kept || site->plan.terms.is_first_edition)
        return;
    if (!search_layer(warden, site, &outcome->detail))
        outcome->result = RESULT_FAIL;
}

/* What a step with inputs has made goes to the cache's disk. */
static void keep_result(Warden *warden, const Site *site) {
    const PlanTerms *setup = &site->plan.terms;
    Outcome *outcome = &warden->outcome;
    if (outcome->result == RESULT_PASS && layers_is_apart(setup, warden->terms) &&
        !layers_keep(setup->is_bare ? site->plan.folder : "", setup, warden->terms,
                     &outcome->detail)) {
        outcome->result = RESULT_ERROR;
        outcome->cause = CAUSE_DISK;
    }
}

static void await_cells(Warden *warden) {
    cell_await(&warden->check);
    cell_await(&warden->workspace);
    cgroup_remove(&warden->cgroup);
}

static void run_job(Warden *warden, const Site *site) {
    SCOPED_POOL(local);
    Outcome *outcome = &warden->outcome;
    Error *error = &outcome->detail;
    if (start_cells(local, warden, site, error) && await_ready(warden, &warden->workspace, error) &&
        await_ready(warden, &warden->check, error) && await_turn(warden, error)) {
        warden->observer = observer_start(local, warden->check.watched[READY_DISK],
                                          warden->workspace.watched[READY_DISK]);
        outcome->started = clock_now();
        const uint64_t start = clock_ticks();
        /* A limit that was passed explains more than how the command then ended. */
        if (watch(warden))
            (void)check_limits(warden);
        outcome->milliseconds = clock_ticks() - start;
        if (!site->plan.terms.is_first_edition)
            observer_conclude(&warden->observer, outcome);
    } else if (warden->cgroup.fd >= 0 && cgroup_look(&warden->cgroup) == CAUSE_MEMORY) {
        (void)stop_for(warden, CAUSE_MEMORY);
    }
    SCOPED_FD int report = -1;
    SCOPED_FD int log = -1;
    if (warden->terms->has_report)
        report = open_left_file(warden, REPORT_FILE, &outcome->report);
    if (warden->terms->has_listeners)
        log = open_left_file(warden, LOG_FILE, &outcome->log);
    /* Taking a cell's mounts apart is slow. The outcome need not wait for that if nothing runs in
     * the cells any more, and no later job mounts what they wrote. */
    const bool is_quiet = warden->terms->kind == JOB_CHECK && !site->plan.terms.is_bare &&
                          watchdog_is_empty(&warden->check) &&
                          watchdog_is_empty(&warden->workspace);
    cell_kill(&warden->check);
    /* Else a stand-in that is still there could report the other cell's end in the output. */
    if (!is_quiet)
        cell_await(&warden->check);
    cell_kill(&warden->workspace);
    if (!is_quiet)
        await_cells(warden);
    if (site->plan.terms.is_bare)
        bare_kill_orphans();
    /* The last words of a stopped check are kept, but do not change why it was stopped. */
    const Outcome before = *outcome;
    for (bool moved = true; moved && collect_output(warden, &moved);)
        continue;
    if (before.result == RESULT_ERROR)
        *outcome = before;
    pass_left_file(warden, report, &outcome->report);
    pass_left_file(warden, log, &outcome->log);
    check_secrets(warden, site);
    keep_result(warden, site);
}

static Outcome unstarted(void) {
    return (Outcome){
        .result = RESULT_ERROR, .cause = CAUSE_SANDBOX, .exit_status = -1, .started = clock_now()};
}

_Noreturn void warden_main(const Site *site, const JobTerms *terms, const int fds[static JOB_FDS]) {
    Warden warden = {.terms = terms,
                     .fds = fds,
                     .check = CELL_NONE,
                     .workspace = CELL_NONE,
                     .cgroup = CGROUP_NONE,
                     .other_disk = -1,
                     .output = -1,
                     .outcome = unstarted()};
    Error *error = &warden.outcome.detail;
    bool is_made = false;
    if (terms->kind == JOB_RESTORE)
        is_made = restore_snapshot(site, terms, fds[JOB_SCRIPT], error);
    else if (terms->kind == JOB_STANDINS)
        is_made = standins_make(site, error);
    else
        run_job(&warden, site);
    if (is_made)
        warden.outcome.result = RESULT_PASS;
    const bool sent = channel_send(fds[JOB_REPLY], &warden.outcome, sizeof warden.outcome, NULL, 0);
    await_cells(&warden);
    _exit(sent ? 0 : 1);
}

void warden_refuse(int reply, const Error *error) {
    Outcome outcome = unstarted();
    outcome.detail = *error;
    /* If even this fails, warrant sees the channel close, and records an error itself. */
    const bool sent = channel_send(reply, &outcome, sizeof outcome, NULL, 0);
    (void)sent;
}
