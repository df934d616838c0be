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
    int children; /* readable when one has ended */
    VEC(Call) calls;
} Server;

bool exec_server_open(const char *path, int *exec_server, Error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, path, strnlen(path, sizeof address.sun_path - 1));
    *exec_server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    return (*exec_server >= 0 &&
            bind(*exec_server, (const struct sockaddr *)&address, sizeof address) == 0 &&
            listen(*exec_server, SOMAXCONN) == 0) ||
           FAIL_ERRNO(error, "cannot listen on %s", path);
}

bool exec_server_read_request(Pool *pool, int fd, ExecServerRequest *request) {
    Payload payload;
    return payload_open(pool, fd, &payload) && payload_take_text(&payload, &request->program) &&
           payload_take_text(&payload, &request->folder) &&
           payload_take(&payload, &request->arguments) &&
           payload_take(&payload, &request->variables) && payload.at == payload.bytes.size;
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
    /* A stand-in that has been killed meanwhile needs no answer. */
    const bool sent = channel_send(call->connection, &status, sizeof status, NULL, 0) ||
                      errno == EPIPE || errno == ECONNRESET;
    fd_close(&call->connection);
    return sent;
}

static bool start_program(Call *call, const int fds[static CALL_FDS]) {
    static const char *const THROUGH_SHELL[] = {"sh", "-c", "exec \"$@\"", "sh"};
    SCOPED_POOL(local);
    ExecServerRequest request;
    if (!exec_server_read_request(local, fds[CALL_REQUEST], &request))
        return false;
    int failure = spawn(&request, fds, &call->program);
    if (failure == ENOEXEC) { /* a script with no "#!", which a shell would run itself */
        ExecServerRequest again = {"/bin/sh", request.folder, {0}, request.variables};
        for (size_t i = 0; i < LENGTH(THROUGH_SHELL); i++)
            VEC_PUSH(local, &again.arguments, THROUGH_SHELL[i]);
        EACH (word, request.arguments)
            VEC_PUSH(local, &again.arguments,
                     word == request.arguments.items ? request.program : *word);
        failure = spawn(&again, fds, &call->program);
    }
    errno = failure;
    if (failure == 0 || failure == EAGAIN)
        return failure == 0;
    /* Short enough never to fill the fresh pipe. */
    (void)dprintf(fds[CALL_STDERR], RUNNER ": cannot run %.1000s: %s\n", request.program,
                  strerror(failure));
    return answer(call, W_EXITCODE(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0));
}

static bool hear(Call *call) {
    int fds[CALL_FDS];
    int number = 0;
    bool served = true;
    if (!channel_receive(call->connection, &number, sizeof number, fds, CALL_FDS)) {
        served = errno != EBADMSG; /* descriptors were lost for want of room */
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

static bool reap(Server *server) {
    struct signalfd_siginfo news;
    int status = 0;
    if (read(server->children, &news, sizeof news) < 0)
        return false;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        EACH (call, server->calls)
            if (call->program == ended && call->connection >= 0 && !answer(call, status))
                return false;
    return true;
}

static bool admit(Server *server) {
    const Call call = {accept4(server->exec_server, NULL, NULL, SOCK_CLOEXEC), 0};
    if (call.connection >= 0)
        VEC_PUSH(server->pool, &server->calls, call);
    return call.connection >= 0;
}

static bool serve_once(Server *server) {
    enum { EXEC_SERVER, CHILDREN, FIRST_CALL };
    SCOPED_POOL(local);
    size_t count = 0;
    EACH (call, server->calls)
        if (call->connection >= 0)
            server->calls.items[count++] = *call;
    server->calls.count = count;

    struct pollfd *events = pool_alloc(local, FIRST_CALL + count, sizeof(struct pollfd));
    events[EXEC_SERVER] = (struct pollfd){server->exec_server, POLLIN, 0};
    events[CHILDREN] = (struct pollfd){server->children, POLLIN, 0};
    for (size_t i = 0; i < count; i++)
        events[FIRST_CALL + i] = (struct pollfd){server->calls.items[i].connection, POLLIN, 0};
    if (poll(events, FIRST_CALL + count, -1) < 0)
        return errno == EINTR;
    for (size_t i = 0; i < count; i++)
        if (events[FIRST_CALL + i].revents && !hear(&server->calls.items[i]))
            return false;
    return (!events[CHILDREN].revents || reap(server)) &&
           (!events[EXEC_SERVER].revents || admit(server));
}

void exec_server_serve(int exec_server, CellReport *report) {
    SCOPED_POOL(pool);
    Server server = {.pool = pool, .exec_server = exec_server, .children = -1};
    sigset_t child;
    if (sigemptyset(&child) == 0 && sigaddset(&child, SIGCHLD) == 0 &&
        sigprocmask(SIG_BLOCK, &child, NULL) == 0)
        server.children = signalfd(-1, &child, SFD_CLOEXEC);
    while (server.children >= 0 && serve_once(&server))
        continue;
    report->cause = errno == EAGAIN ? CAUSE_PROCESSES : CAUSE_LOST;
    error_set_errno(&report->error, "the workspace's cell cannot start programs");
}
