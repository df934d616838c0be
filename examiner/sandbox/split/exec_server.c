#include "examiner/sandbox/split/exec_server.h"

#include "base/process.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/paths.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell reports them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

typedef struct {
    int connection; /* -1 once the call is over */
    pid_t program;  /* 0 until it is started */
} Call;

typedef struct {
    Pool *pool;
    int exec_server;
    int children; /* a signalfd that is readable when a child has ended */
    VEC(Call) calls;
} Server;

bool exec_server_open(const char *path, int *exec_server, Error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, path, strnlen(path, sizeof address.sun_path - 1));
    *exec_server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (*exec_server < 0)
        return FAIL_ERRNO(error, "cannot listen on %s", path);
    if (bind(*exec_server, (const struct sockaddr *)&address, sizeof address) != 0)
        return FAIL_ERRNO(error, "cannot listen on %s", path);
    if (listen(*exec_server, SOMAXCONN) != 0)
        return FAIL_ERRNO(error, "cannot listen on %s", path);
    return true;
}

bool exec_server_read_request(Pool *pool, int fd, ExecServerRequest *request) {
    Payload payload;
    if (!payload_open(pool, fd, &payload))
        return false;
    if (!payload_take_text(&payload, &request->program))
        return false;
    if (!payload_take_text(&payload, &request->folder))
        return false;
    if (!payload_take(&payload, &request->arguments))
        return false;
    if (!payload_take(&payload, &request->variables))
        return false;
    return payload.at == payload.bytes.size;
}

/* Returns an errno value, or 0. */
static int spawn(const ExecServerRequest *request, const int fds[static CALL_FDS], pid_t *program) {
    SCOPED_POOL(local);
    char **const variables = strings_terminated(local, &request->variables);
    const Redirection streams[] = {
        {.from = fds[CALL_STDIN], .to = STDIN_FILENO},
        {.from = fds[CALL_STDOUT], .to = STDOUT_FILENO},
        {.from = fds[CALL_STDERR], .to = STDERR_FILENO},
    };
    const ProcessSetup setup = {
        .program = request->program,
        .words = strings_terminated(local, &request->arguments),
        .variables = variables,
        .redirections = streams,
        .redirection_count = LENGTH(streams),
        .folder = request->folder,
        .signals = SIGNALS_UNBLOCKED,
        .has_own_session = true,
    };

    /* process_start searches the PATH of `environ`, and the request's PATH is the one to search. */
    char **const own_variables = environ;
    environ = variables;
    const bool is_started = process_start(&setup, program);
    environ = own_variables;
    return is_started ? 0 : errno;
}

static bool answer(Call *call, int status) {
    const bool is_sent = channel_send(call->connection, &status, sizeof status, NULL, 0);
    /* A stand-in that has been killed meanwhile needs no answer. */
    const bool is_done = is_sent || errno == EPIPE || errno == ECONNRESET;
    fd_close(&call->connection);
    return is_done;
}

/* The kernel refuses a script that has no "#!" line. A shell runs such a script itself. */
static ExecServerRequest through_shell(Pool *pool, const ExecServerRequest *request) {
    static const char *const SHELL_WORDS[] = {"sh", "-c", "exec \"$@\"", "sh"};
    ExecServerRequest wrapped = {
        .program = "/bin/sh", .folder = request->folder, .variables = request->variables};
    for (size_t i = 0; i < LENGTH(SHELL_WORDS); i++)
        VEC_PUSH(pool, &wrapped.arguments, SHELL_WORDS[i]);
    for (size_t i = 0; i < request->arguments.count; i++) {
        const char *word = i == 0 ? request->program : request->arguments.items[i];
        VEC_PUSH(pool, &wrapped.arguments, word);
    }
    return wrapped;
}

/* Returns false only if the server cannot go on. If the program cannot start, the stand-in gets the
 * status that a shell would give. */
static bool start_program(Call *call, const int fds[static CALL_FDS]) {
    SCOPED_POOL(local);
    ExecServerRequest request;
    if (!exec_server_read_request(local, fds[CALL_REQUEST], &request))
        return false;

    int failure = spawn(&request, fds, &call->program);
    if (failure == ENOEXEC) {
        const ExecServerRequest wrapped = through_shell(local, &request);
        failure = spawn(&wrapped, fds, &call->program);
    }
    errno = failure;
    if (failure == 0)
        return true;

    /* The job has reached its limit on processes, which must not look like the program's answer. */
    if (failure == EAGAIN)
        return false;

    /* The message is short enough never to fill the fresh pipe, which would block the server. */
    (void)dprintf(fds[CALL_STDERR], RUNNER ": cannot run %.1000s: %s\n", request.program,
                  strerror(failure));
    const int status = failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return answer(call, W_EXITCODE(status, 0));
}

static bool serve_message(Call *call) {
    int fds[CALL_FDS];
    int number = 0;
    bool served = true;
    if (!channel_receive(call->connection, &number, sizeof number, fds, CALL_FDS)) {
        /* The stand-in has gone, so its program's process group goes too. But EBADMSG means that
         * descriptors were lost for want of room, and then the server cannot go on. */
        served = errno != EBADMSG;
        if (call->program > 0)
            (void)kill(-call->program, SIGKILL);
        fd_close(&call->connection);
    } else if (call->program > 0) {
        (void)kill(call->program, number); /* it may have ended already */
    } else {
        served = start_program(call, fds);
    }
    for (size_t i = 0; i < CALL_FDS; i++)
        fd_close(&fds[i]);
    return served;
}

static bool answer_ended_calls(Server *server) {
    struct signalfd_siginfo signal_info;
    int status = 0;
    if (read(server->children, &signal_info, sizeof signal_info) < 0)
        return false;

    /* Signals merge, so one may stand for several children. PID 1 also gets the cell's orphans. */
    for (;;) {
        const pid_t ended = waitpid(-1, &status, WNOHANG);
        if (ended <= 0)
            return true;
        EACH (call, server->calls) {
            const bool is_waiting = call->program == ended && call->connection >= 0;
            if (is_waiting && !answer(call, status))
                return false;
        }
    }
}

static bool accept_call(Server *server) {
    const Call call = {.connection = accept4(server->exec_server, NULL, NULL, SOCK_CLOEXEC)};
    if (call.connection < 0)
        return false;
    VEC_PUSH(server->pool, &server->calls, call);
    return true;
}

static void forget_finished_calls(Server *server) {
    size_t kept = 0;
    EACH (call, server->calls)
        if (call->connection >= 0)
            server->calls.items[kept++] = *call;
    server->calls.count = kept;
}

static bool serve_once(Server *server) {
    enum { EXEC_SERVER, CHILDREN, FIRST_CALL };
    SCOPED_POOL(local);
    forget_finished_calls(server);
    const size_t count = server->calls.count;

    struct pollfd *events = pool_alloc(local, FIRST_CALL + count, sizeof(struct pollfd));
    events[EXEC_SERVER] = (struct pollfd){server->exec_server, POLLIN, 0};
    events[CHILDREN] = (struct pollfd){server->children, POLLIN, 0};
    for (size_t i = 0; i < count; i++)
        events[FIRST_CALL + i] = (struct pollfd){server->calls.items[i].connection, POLLIN, 0};
    if (poll(events, FIRST_CALL + count, -1) < 0)
        return errno == EINTR;
    for (size_t i = 0; i < count; i++)
        if (events[FIRST_CALL + i].revents && !serve_message(&server->calls.items[i]))
            return false;
    if (events[CHILDREN].revents && !answer_ended_calls(server))
        return false;
    if (events[EXEC_SERVER].revents && !accept_call(server))
        return false;
    return true;
}

/* A signalfd gets only signals that are blocked. Returns -1 on failure. */
static int open_child_signals(void) {
    sigset_t signals;
    if (sigemptyset(&signals) != 0)
        return -1;
    if (sigaddset(&signals, SIGCHLD) != 0)
        return -1;
    if (sigprocmask(SIG_BLOCK, &signals, NULL) != 0)
        return -1;
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

void exec_server_serve(int exec_server, CellReport *report) {
    SCOPED_POOL(pool);
    Server server = {.pool = pool, .exec_server = exec_server, .children = open_child_signals()};
    bool can_go_on = server.children >= 0;
    while (can_go_on)
        can_go_on = serve_once(&server);

    report->cause = errno == EAGAIN ? CAUSE_PROCESSES : CAUSE_LOST;
    error_set_errno(&report->error, "the workspace's cell cannot start programs");
}
