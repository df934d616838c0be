#include "examiner/sandbox/door.h"

#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/layout.h"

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
    int door;
    int children; /* readable when one has ended */
    VEC(Call) calls;
} Server;

bool door_open(const char *path, int *door, Error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, path, strnlen(path, sizeof address.sun_path - 1));
    *door = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    return (*door >= 0 && bind(*door, (const struct sockaddr *)&address, sizeof address) == 0 &&
            listen(*door, SOMAXCONN) == 0) ||
           FAIL_ERRNO(error, "cannot listen on %s", path);
}

/* The request is read only here, after the fork, so that PID 1 never waits on it or holds it. */
static _Noreturn void become_program(const int fds[static CALL_FDS]) {
    SCOPED_POOL(local);
    Parcel request;
    const char *program = "the program";
    const char *folder = NULL;
    Strings arguments;
    Strings variables;
    sigset_t none;
    if (dup2(fds[CALL_STDIN], STDIN_FILENO) >= 0 && dup2(fds[CALL_STDOUT], STDOUT_FILENO) >= 0 &&
        dup2(fds[CALL_STDERR], STDERR_FILENO) >= 0 && setsid() >= 0 && sigemptyset(&none) == 0 &&
        sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
        parcel_open(local, fds[CALL_REQUEST], &request) && parcel_take_text(&request, &program) &&
        parcel_take_text(&request, &folder) && parcel_take(&request, &arguments) &&
        parcel_take(&request, &variables) && chdir(folder) == 0) {
        environ = strings_terminated(local, &variables);
        (void)execvp(program, strings_terminated(local, &arguments));
    }
    const int cause = errno;
    (void)dprintf(STDERR_FILENO, RUNNER ": cannot run %s: %s\n", program, strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static bool hear(Call *call) {
    int fds[CALL_FDS];
    int number = 0;
    bool served = true;
    if (!channel_receive(call->connection, &number, sizeof number, fds, CALL_FDS)) {
        served = errno != EBADMSG; /* descriptors were lost for want of room */
        /* The program may not have reached its setsid yet. */
        if (call->program > 0 && kill(-call->program, SIGKILL) != 0)
            (void)kill(call->program, SIGKILL);
        fd_close(&call->connection);
    } else if (call->program > 0) {
        (void)kill(call->program, number); /* it may have ended already */
    } else {
        call->program = fork();
        if (call->program == 0)
            become_program(fds);
        served = call->program > 0;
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
            if (call->program == ended && call->connection >= 0) {
                /* A stand-in that has been killed meanwhile needs no answer. */
                if (!channel_send(call->connection, &status, sizeof status, NULL, 0) &&
                    errno != EPIPE && errno != ECONNRESET)
                    return false;
                fd_close(&call->connection);
            }
    return true;
}

static bool admit(Server *server) {
    const Call call = {accept4(server->door, NULL, NULL, SOCK_CLOEXEC), 0};
    if (call.connection >= 0)
        VEC_PUSH(server->pool, &server->calls, call);
    return call.connection >= 0;
}

static bool serve_once(Server *server) {
    enum { DOOR, CHILDREN, FIRST_CALL };
    SCOPED_POOL(local);
    size_t count = 0;
    EACH (call, server->calls)
        if (call->connection >= 0)
            server->calls.items[count++] = *call;
    server->calls.count = count;

    struct pollfd *events = pool_alloc(local, FIRST_CALL + count, sizeof(struct pollfd));
    events[DOOR] = (struct pollfd){server->door, POLLIN, 0};
    events[CHILDREN] = (struct pollfd){server->children, POLLIN, 0};
    for (size_t i = 0; i < count; i++)
        events[FIRST_CALL + i] = (struct pollfd){server->calls.items[i].connection, POLLIN, 0};
    if (poll(events, FIRST_CALL + count, -1) < 0)
        return errno == EINTR;
    for (size_t i = 0; i < count; i++)
        if (events[FIRST_CALL + i].revents && !hear(&server->calls.items[i]))
            return false;
    return (!events[CHILDREN].revents || reap(server)) && (!events[DOOR].revents || admit(server));
}

void door_serve(int door, CellReport *report) {
    SCOPED_POOL(pool);
    Server server = {.pool = pool, .door = door, .children = -1};
    sigset_t child;
    if (sigemptyset(&child) == 0 && sigaddset(&child, SIGCHLD) == 0 &&
        sigprocmask(SIG_BLOCK, &child, NULL) == 0)
        server.children = signalfd(-1, &child, SFD_CLOEXEC);
    while (server.children >= 0 && serve_once(&server))
        continue;
    report->cause = errno == EAGAIN ? CAUSE_PROCESSES : CAUSE_LOST;
    error_set_errno(&report->error, "the workspace's cell cannot start programs");
}
