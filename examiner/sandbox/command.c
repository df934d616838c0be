#include "examiner/sandbox/command.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/syscall_watch.h"
#include "policy/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

enum { NAP_MILLISECONDS = 5, PROBE_MILLISECONDS = 50, EXIT_NOT_FOUND = 127 };

/* A bare job has the folders of a cell, under its own. */
static const char *place(Pool *pool, const CellPlan *plan, const char *in_cell) {
    return plan->kind == CELL_BARE ? path_join(pool, plan->folder, path_name(in_cell)) : in_cell;
}

static const char *workspace_of(Pool *pool, const CellPlan *plan) {
    return plan->terms->kind == JOB_AGENT ? plan->site->plan.live.items[0].mount.target
                                          : place(pool, plan, CELL_WORKSPACE);
}

static bool put_all(Pool *pool, const Strings *variables) {
    for (char **variable = strings_terminated(pool, variables); *variable; variable++)
        if (putenv(*variable) != 0)
            return false;
    return true;
}

static bool put_expanded(Pool *pool, const CellPlan *plan, const Strings *variables) {
    if (plan->site->plan.terms.is_first_edition)
        return put_all(pool, variables);
    EACH (variable, *variables)
        if (putenv(pool_printf(pool, "%s", variables_expand(pool, *variable))) != 0)
            return false;
    return true;
}

static bool set_environment(Pool *pool, const CellPlan *plan, const Job *job) {
    const SandboxPlan *sandbox = &plan->site->plan;
    Buf path = buf_new(pool);
    EACH (folder, sandbox->path)
        buf_printf(&path, "%s:", *folder);
    buf_printf(&path, "/usr/local/bin:/usr/bin:/bin:%s", place(pool, plan, CELL_BIN));
    const char *const fixed[][2] = {{"PATH", path.data},
                                    {"HOME", place(pool, plan, CELL_HOME)},
                                    {"TMPDIR", place(pool, plan, "/tmp")},
                                    {"USER", CELL_NAME},
                                    {"LOGNAME", CELL_NAME},
                                    {"LANG", "C.UTF-8"},
                                    {"WARRANT_WORKSPACE", workspace_of(pool, plan)}};
    const char *const for_checks[][2] = {{"WARRANT_CHECK_DIR", place(pool, plan, CELL_CHECK)},
                                         {"WARRANT_SHARED", place(pool, plan, CELL_SHARED)},
                                         {"WARRANT_CHECK_ID", job->id}};
    for (size_t i = 0; i < LENGTH(fixed); i++)
        if (setenv(fixed[i][0], fixed[i][1], 1) != 0)
            return false;
    for (size_t i = 0; plan->terms->kind == JOB_CHECK && i < LENGTH(for_checks); i++)
        if (setenv(for_checks[i][0], for_checks[i][1], 1) != 0)
            return false;
    if (plan->terms->has_report &&
        setenv("WARRANT_REPORT", path_join(pool, place(pool, plan, CELL_REPORT), REPORT_FILE), 1) !=
            0)
        return false;
    return put_expanded(pool, plan, &sandbox->env) && put_expanded(pool, plan, &job->env) &&
           put_all(pool, &job->secrets);
}

typedef enum { START_PLAIN, START_SILENT, START_ON_TERMINAL, START_ON_PIPES } Start;

/* Standard input is the job's stream, on which the terminal's other side goes out. */
static bool take_terminal(void) {
    int outer = -1;
    int inner = -1;
    return openpty(&outer, &inner, NULL, NULL, NULL) == 0 &&
           channel_send(STDIN_FILENO, "", 1, &outer, 1) && close(outer) == 0 &&
           login_tty(inner) == 0;
}

/* Made here, so that they are this user's and can be opened again as /dev/stdout. */
static bool take_pipes(void) {
    int pipes[3][2];
    for (size_t i = 0; i < LENGTH(pipes); i++)
        if (pipe2(pipes[i], O_CLOEXEC) != 0)
            return false;
    const int outer[] = {pipes[0][1], pipes[1][0], pipes[2][0]};
    return channel_send(STDIN_FILENO, "", 1, outer, LENGTH(outer)) && setsid() >= 0 &&
           dup2(pipes[0][0], STDIN_FILENO) >= 0 && dup2(pipes[1][1], STDOUT_FILENO) >= 0 &&
           dup2(pipes[2][1], STDERR_FILENO) >= 0;
}

static bool arrange_streams(Start how) {
    if (how == START_ON_TERMINAL)
        return take_terminal();
    if (how == START_ON_PIPES)
        return take_pipes();
    if (how == START_PLAIN)
        return setsid() >= 0;
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    return nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0 &&
           dup2(nothing, STDERR_FILENO) >= 0;
}

/* On whose behalf a process is started. */
typedef struct {
    const CellPlan *plan;
    int channel;    /* to the supervisor */
    size_t service; /* from 1; 0 for the job's own command */
} Origin;

/* Nothing is recorded of a shell, whose user may look around. */
static bool is_watched(const Origin *origin) {
    const CellPlan *plan = origin->plan;
    if (plan->kind == CELL_BARE || plan->terms->streams != STREAMS_RECORDED)
        return false;
    if (plan->site->plan.terms.is_first_edition)
        return false;
    /* Tests that cross the bridge have files of their own where the stand-ins would be. */
    const bool has_stand_ins = plan->kind == CELL_CHECK_SIDE && !plan->terms->tests.is_used;
    return has_stand_ins || origin->service > 0;
}

/* The supervisor can read only a process that is dumpable. So can the rest of the cell, which must
 * not find the channel in it. */
static bool submit_to_watch(const Origin *origin) {
    const CellReport news = {.kind = REPORT_WATCH, .service = origin->service};
    SCOPED_FD int listener = watch_begin(&origin->plan->site->filter.watched);
    return listener >= 0 && channel_send(origin->channel, &news, sizeof news, &listener, 1) &&
           close(origin->channel) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0;
}

/* A program that starts closes the far end without a word, and can never write to it. */
static bool start(const Origin *origin, const Strings *command, Start how, pid_t *pid,
                  Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int complaints = -1;
    SCOPED_FD int far_end = -1;
    int cause = 0;
    *pid = command->count > 0 && channel_open(&complaints, &far_end) ? fork() : -1;
    if (*pid == 0) {
        if (arrange_streams(how) && (!is_watched(origin) || submit_to_watch(origin)))
            (void)execvp(command->items[0], strings_terminated(local, command));
        cause = errno;
        _exit(channel_send(far_end, &cause, sizeof cause, NULL, 0) ? 1 : 2);
    }
    if (*pid < 0)
        return FAIL_ERRNO(error, "cannot start a process");
    fd_close(&far_end);
    if (!channel_receive(complaints, &cause, sizeof cause, NULL, 0))
        return true;
    if (cause == EBUSY)
        return FAIL(error,
                    "cannot watch %s: a container, or WSL with mirrored networking, already "
                    "listens to its system calls, and the kernel allows one listener",
                    command->items[0]);
    errno = cause;
    return FAIL_ERRNO(error, "cannot start %s", command->items[0]);
}

/* A service that exits with 0 may have left a daemon, so only another status ends the wait. */
static bool bring_up(const Origin *origin, const Service *service, Error *error) {
    const uint64_t deadline = clock_ticks() + service->timeout * 1000;
    uint64_t next_probe = 0;
    pid_t server = 0;
    pid_t probe = 0;
    int refusal = 0;
    if (!start(origin, &service->run, START_PLAIN, &server, error))
        return false;
    for (uint64_t now = clock_ticks(); now < deadline; now = clock_ticks()) {
        int status = 0;
        if (probe == 0 && now >= next_probe &&
            !start(origin, &service->ready, START_SILENT, &probe, error))
            return false;
        const pid_t ended = waitpid(-1, &status, WNOHANG);
        if (ended <= 0) {
            (void)poll(NULL, 0, NAP_MILLISECONDS);
        } else if (ended == server && status != 0) {
            return FAIL(error, "it ended before it was ready");
        } else if (ended == probe && status == 0) {
            return true;
        } else if (ended == probe) {
            refusal = WEXITSTATUS(status);
            probe = 0;
            next_probe = now + PROBE_MILLISECONDS;
        }
    }
    return FAIL(error, "it was not ready within its timeout of %" PRIu64 " seconds%s",
                service->timeout,
                refusal == EXIT_NOT_FOUND ? "; its \"ready\" command was not found" : "");
}

static bool bring_all_up(const CellPlan *plan, const Services *services, int channel,
                         CellReport *report) {
    const CellReport news = {.kind = REPORT_SERVICES_UP};
    Error *error = &report->error;
    for (size_t i = 0; i < services->count; i++) {
        const Origin origin = {plan, channel, i + 1};
        if (bring_up(&origin, &services->items[i], error))
            continue;
        report->service = origin.service;
        return FAIL_WITHIN(error, "service %zu", origin.service);
    }
    return services->count == 0 || channel_send(channel, &news, sizeof news, NULL, 0) ||
           FAIL_ERRNO(error, "cannot reach the warden");
}

/* As in a cell, tools find under $HOME what was mounted from the user's. */
static bool link_bare_home(Pool *pool, const CellPlan *plan, Error *error) {
    EACH (mount, plan->site->plan.mounts) {
        const char *alias = path_join(pool, place(pool, plan, CELL_HOME), mount->in_home);
        if (!file_exists(alias) && !mount_symlink(mount->target, alias, error))
            return false;
    }
    return true;
}

static bool listen_at(int family, const void *address, socklen_t size, int *fd) {
    *fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return *fd >= 0 && bind(*fd, address, size) == 0 && listen(*fd, SOMAXCONN) == 0;
}

/* An agent's only ways out are served from outside, on sockets that are made in its cell. */
static bool hand_out_agents_fds(const CellPlan *plan, Error *error) {
    const struct sockaddr_un client = {.sun_family = AF_UNIX, .sun_path = AGENT_SOCKET};
    const struct sockaddr_in proxy = {.sin_family = AF_INET,
                                      .sin_port = htons(AGENT_PROXY_PORT),
                                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fds[AGENT_FDS] = {-1, open(AGENT_OWN, O_PATH | O_CLOEXEC), -1};
    const bool is_sent =
        (fds[AGENT_FOLDER] >= 0 &&
         listen_at(AF_UNIX, &client, sizeof client, &fds[AGENT_RPC_CLIENT]) &&
         (plan->terms->network || listen_at(AF_INET, &proxy, sizeof proxy, &fds[AGENT_PROXY])) &&
         channel_send(STDIN_FILENO, "", 1, fds, plan->terms->network ? AGENT_PROXY : AGENT_FDS)) ||
        FAIL_ERRNO(error, "cannot make the agent's sockets");
    for (size_t i = 0; i < AGENT_FDS; i++)
        fd_close(&fds[i]);
    return is_sent;
}

static bool prepare(Pool *pool, const CellPlan *plan, const Job *job, Error *error) {
    const JobSettings *terms = plan->terms;
    const char *folder = terms->kind == JOB_TOOL ? place(pool, plan, "/tmp")
                         : terms->in_workspace   ? workspace_of(pool, plan)
                                                 : place(pool, plan, CELL_CHECK);
    if (terms->kind == JOB_AGENT && terms->streams != STREAMS_DATA &&
        !hand_out_agents_fds(plan, error))
        return false;
    if (plan->kind == CELL_BARE && !link_bare_home(pool, plan, error))
        return false;
    return (set_environment(pool, plan, job) && chdir(folder) == 0) ||
           FAIL_ERRNO(error, "cannot prepare the command");
}

/* No link is followed: the builder's could lead to a folder with easier tests. Cells may lack
 * openat2. */
static bool enter_subfolder(const char *subfolder) {
    SCOPED_POOL(local);
    const Strings names = strings_split(local, subfolder, '/');
    EACH (name, names) {
        SCOPED_FD int folder = open(*name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0 || fchdir(folder) != 0)
            return false;
    }
    return true;
}

/* A missing folder is the fault of the code, so the job fails as its own `cd` would have. */
static void fail_for_subfolder(const char *subfolder, CellReport *report) {
    (void)dprintf(STDERR_FILENO, "warrant: cwd: the workspace has no folder %s (a link is none)\n",
                  subfolder);
    report->wait_status = W_EXITCODE(1, 0);
    report->kind = REPORT_ENDED;
}

static bool can_find(const char *program) {
    SCOPED_POOL(local);
    const char *path = getenv("PATH");
    if (*program == '/')
        return access(program, X_OK) == 0;
    const Strings folders = strings_split(local, path ? path : "", ':');
    EACH (folder, folders)
        if (access(path_join(local, *folder, program), X_OK) == 0)
            return true;
    return false;
}

/* Before anything runs: a script may go on without a program and pass, and afterwards the builder's
 * code could claim that one was missing. */
static bool find_programs(const Job *job, CellReport *report) {
    for (size_t service = 0; service < job->needs.count; service++)
        EACH (program, job->needs.items[service]) {
            if (can_find(*program))
                continue;
            (void)snprintf(report->missing, sizeof report->missing, "%s", *program);
            error_set(&report->error, "cannot start %s: %s", *program, strerror(ENOENT));
            if (service == 0)
                return false;
            report->cause = CAUSE_SERVICE;
            return FAIL_WITHIN(&report->error, "service %zu", service);
        }
    return true;
}

void command_run(const CellPlan *plan, const Job *job, int channel, CellReport *report) {
    /* The environment, which starts empty, points into this pool for good. */
    static Pool lasting;
    const Start how = plan->terms->streams == STREAMS_TERMINAL ? START_ON_TERMINAL
                      : plan->terms->streams == STREAMS_PIPES  ? START_ON_PIPES
                                                               : START_PLAIN;
    Error *error = &report->error;
    pid_t command = 0;
    report->cause = CAUSE_START;
    if (!prepare(&lasting, plan, job, error) || !find_programs(job, report))
        return;
    if (job->subfolder && !enter_subfolder(job->subfolder)) {
        fail_for_subfolder(job->subfolder, report);
        return;
    }
    report->cause = CAUSE_SERVICE;
    if (!bring_all_up(plan, &job->services, channel, report))
        return;
    report->cause = CAUSE_START;
    if (!start(&(Origin){plan, channel, 0}, &job->command, how, &command, error))
        return;
    report->cause = CAUSE_LOST;
    for (pid_t ended = 0; ended != command;) {
        ended = wait(&report->wait_status);
        if (ended < 0 && errno != EINTR) {
            error_set_errno(error, "cannot wait for the command");
            return;
        }
    }
    report->kind = REPORT_ENDED;
}
