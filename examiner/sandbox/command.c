#include "examiner/sandbox/command.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/environment.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/program.h"
#include "examiner/sandbox/services.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* Gives a bare job the links in $HOME that rootfs.c makes in a cell. */
static bool link_bare_home(Pool *pool, const CellPlan *plan, Error *error) {
    EACH (mount, plan->context->plan.mounts) {
        const char *alias =
            path_join(pool, environment_folder(pool, plan, CELL_HOME), mount->in_home);
        if (!file_exists(alias) && !mount_symlink(mount->target, alias, error))
            return false;
    }
    return true;
}

static bool listen_at(int family, const void *address, socklen_t size, int *fd) {
    *fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*fd < 0)
        return false;
    if (bind(*fd, address, size) != 0)
        return false;
    return listen(*fd, SOMAXCONN) == 0;
}

static bool open_and_send_agent_fds(bool has_host_network, int fds[static AGENT_FDS]) {
    const struct sockaddr_un rpc = {.sun_family = AF_UNIX, .sun_path = AGENT_SOCKET};
    const struct sockaddr_in proxy = {.sin_family = AF_INET,
                                      .sin_port = htons(AGENT_PROXY_PORT),
                                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
    fds[AGENT_FOLDER] = open(AGENT_OWN, O_PATH | O_CLOEXEC);
    if (fds[AGENT_FOLDER] < 0)
        return false;
    if (!listen_at(AF_UNIX, &rpc, sizeof rpc, &fds[AGENT_RPC_CLIENT]))
        return false;
    if (!has_host_network && !listen_at(AF_INET, &proxy, sizeof proxy, &fds[AGENT_PROXY]))
        return false;

    const size_t count = has_host_network ? AGENT_PROXY : AGENT_FDS;
    return channel_send(STDIN_FILENO, "", 1, fds, count);
}

/* An agent's only ways out are sockets that are made here, in its namespaces, and that warrant
 * serves from outside. */
static bool send_agent_sockets(const CellPlan *plan, Error *error) {
    int fds[AGENT_FDS] = {-1, -1, -1};
    const bool is_sent = open_and_send_agent_fds(plan->settings->network, fds);
    if (!is_sent)
        error_set_errno(error, "cannot make the agent's sockets");
    for (size_t i = 0; i < AGENT_FDS; i++)
        fd_close(&fds[i]);
    return is_sent;
}

static const char *starting_folder(Pool *pool, const CellPlan *plan) {
    if (plan->settings->kind == JOB_TOOL)
        return environment_folder(pool, plan, "/tmp");
    if (plan->settings->in_workspace)
        return environment_workspace(pool, plan);
    return environment_folder(pool, plan, CELL_CHECK);
}

static bool prepare(Pool *pool, const CellPlan *plan, const Job *job, Error *error) {
    const JobSettings *settings = plan->settings;
    const bool needs_sockets = settings->kind == JOB_AGENT && settings->streams != STREAMS_DATA;
    if (needs_sockets && !send_agent_sockets(plan, error))
        return false;
    if (plan->kind == CELL_BARE && !link_bare_home(pool, plan, error))
        return false;

    if (!environment_set(pool, plan, job))
        return FAIL_ERRNO(error, "cannot prepare the command");
    if (chdir(starting_folder(pool, plan)) != 0)
        return FAIL_ERRNO(error, "cannot prepare the command");
    return true;
}

/* Follows no link, because a link of the builder's could lead to a folder with easier tests. It
 * opens one name at a time, because a cell may lack openat2. */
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

/* Looks for the programs that the job needs before anything runs. A script might go on without a
 * program and pass; and once the builder's code has run, it could pretend that one was missing. */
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

static ProgramStreams streams_of_command(const JobSettings *settings) {
    if (settings->streams == STREAMS_TERMINAL)
        return PROGRAM_ON_TERMINAL;
    if (settings->streams == STREAMS_PIPES)
        return PROGRAM_ON_PIPES;
    return PROGRAM_INHERITS;
}

/* PID 1 inherits every orphan in the cell, so it reaps other children on the way. */
static bool await_command(pid_t command, int *status, Error *error) {
    for (;;) {
        const pid_t ended = wait(status);
        if (ended == command)
            return true;
        if (ended < 0 && errno != EINTR)
            return FAIL_ERRNO(error, "cannot wait for the command");
    }
}

/* The report is an error until the command has ended. Each stage first sets the cause that its own
 * failure would have. */
void command_run(const CellPlan *plan, const Job *job, int channel, CellReport *report) {
    static Pool lasting; /* the environment points into it for good */
    Error *error = &report->error;

    report->cause = CAUSE_START;
    if (!prepare(&lasting, plan, job, error))
        return;
    if (!find_programs(job, report))
        return;
    if (job->subfolder && !enter_subfolder(job->subfolder)) {
        fail_for_subfolder(job->subfolder, report);
        return;
    }

    report->cause = CAUSE_SERVICE;
    if (!services_start(plan, &job->services, channel, report))
        return;

    report->cause = CAUSE_START;
    const ProgramOwner owner = {.plan = plan, .channel = channel};
    pid_t command = 0;
    if (!program_start(&owner, &job->command, streams_of_command(plan->settings), &command, error))
        return;

    report->cause = CAUSE_LOST;
    if (!await_command(command, &report->wait_status, error))
        return;
    report->kind = REPORT_ENDED;
}
