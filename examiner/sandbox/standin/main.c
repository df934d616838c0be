/* The stand-in: what a split check really runs when it starts one of the builder's programs, or
 * warrant-run. It has the workspace's cell run the real thing (split/exec_server.h), relays the
 * streams and signals, and ends as that program did.
 *
 * It is a small static program of its own, so that a call costs little and no variable that the
 * check sets for the builder's program, such as LD_PRELOAD, acts on it. */
#include "base/path.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/exec_server.h"
#include "examiner/sandbox/standin/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_OWN_FAULT = 125 }; /* as env and timeout report theirs */

static const int PASSED_ON[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,  SIGUSR1, SIGUSR2,
                                SIGALRM, SIGTERM, SIGCONT, SIGWINCH, SIGTSTP};

/* Variables that would tell the builder's code which check, or which of its cases, is calling. */
static const char *const WITHHELD[] = {
    "WARRANT_CHECK_", "WARRANT_SEED=", "WARRANT_REPORT=", "PYTEST_CURRENT_TEST=",
    "BATS_",          "PWD=",          "OLDPWD=",         "_="};

static int exec_server = -1;

static _Noreturn void give_up(const char *what) {
    (void)dprintf(STDERR_FILENO, RUNNER ": %s: %s\n", what, strerror(errno));
    _exit(EXIT_OWN_FAULT);
}

static Strings secret_names(Pool *pool) {
    /* Most checks have none. readlink, unlike open, finds that out without the supervisor. */
    if (readlink(CELL_SECRETS, &(char){0}, 1) < 0 && errno == ENOENT)
        return (Strings){0};
    SCOPED_FD int file = open(CELL_SECRETS, O_RDONLY | O_CLOEXEC);
    Buf names = buf_new(pool);
    if (file < 0 || !fd_read(file, MIB, &names))
        give_up("cannot tell which variables are secret");
    return strings_split(pool, names.data, '\n');
}

static bool is_withheld(const char *variable, const Strings *secrets) {
    EACH (secret, *secrets)
        if (starts_with(variable, *secret))
            return true;
    for (size_t i = 0; i < LENGTH(WITHHELD); i++)
        if (starts_with(variable, WITHHELD[i]))
            return true;
    return false;
}

/* Only these two folders have the same meaning on both sides. */
static const char *working_folder(Pool *pool) {
    const char *here = getcwd(pool_alloc(pool, PATH_MAX, 1), PATH_MAX);
    const bool is_common =
        here && (path_within(here, CELL_WORKSPACE) || path_within(here, CELL_SHARED));
    return is_common ? here : CELL_WORKSPACE;
}

/* Skips the name of warrant-run itself, and a "--" after it. */
static char **command_after_runner(char **words) {
    if (!words[0])
        return words;
    if (words[1] && same(words[1], "--"))
        return words + 2;
    return words + 1;
}

/* Every stand-in is a hard link to one file, and its own path says which program it stands for. */
static int make_request(Pool *pool, char **words) {
    char *self = pool_alloc(pool, PATH_MAX + 1, 1);
    if (readlink("/proc/self/exe", self, PATH_MAX) < 0)
        give_up("cannot tell which program to run");
    const bool is_runner = same(self, CELL_BIN "/" RUNNER);
    if (is_runner)
        words = command_after_runner(words);
    if (!*words) {
        (void)dprintf(STDERR_FILENO, "usage: " RUNNER " COMMAND [ARGUMENT]...\n");
        _exit(EXIT_OWN_FAULT);
    }

    const char *folder = working_folder(pool);
    const Strings secrets = secret_names(pool);
    Strings arguments = {0};
    Strings variables = {0};
    for (char **word = words; *word; word++)
        VEC_PUSH(pool, &arguments, *word);
    for (char **variable = environ; *variable; variable++)
        if (!is_withheld(*variable, &secrets))
            VEC_PUSH(pool, &variables, *variable);

    Buf request = buf_new(pool);
    payload_add_text(&request, is_runner ? *words : self);
    payload_add_text(&request, folder);
    payload_add(&request, &arguments);
    payload_add(&request, &variables);
    return payload_seal(&request);
}

static void pass_on(int number) {
    const int saved = errno;
    (void)send(exec_server, &number, sizeof number, MSG_NOSIGNAL); /* the program may have ended */
    errno = saved;
}

/* A signal that the check has set to be ignored stays so, and never reaches the program. */
static bool handle_signals(void (*handler)(int)) {
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < LENGTH(PASSED_ON); i++) {
        struct sigaction old;
        if (sigaction(PASSED_ON[i], NULL, &old) != 0)
            return false;
        if (old.sa_handler == SIG_IGN)
            continue;
        if (sigaction(PASSED_ON[i], &action, NULL) != 0)
            return false;
    }
    return true;
}

static bool connect_and_send(Relay *relay, int fds[static CALL_FDS]) {
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = CELL_EXEC_SERVER};
    const int start = 0;
    exec_server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fds[CALL_REQUEST] < 0 || exec_server < 0)
        return false;
    if (!relay_open(relay, fds))
        return false;
    if (connect(exec_server, (const struct sockaddr *)&address, sizeof address) != 0)
        return false;
    return channel_send(exec_server, &start, sizeof start, fds, CALL_FDS);
}

static bool start_program(Relay *relay, char **words) {
    SCOPED_POOL(local);
    if (!fd_reserve_standard())
        return false;
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return false;

    int fds[CALL_FDS] = {-1, -1, -1, [CALL_REQUEST] = make_request(local, words)};
    const bool is_sent = connect_and_send(relay, fds);
    for (size_t i = 0; i < CALL_FDS; i++)
        fd_close(&fds[i]);
    return is_sent;
}

static bool await_program(Relay *relay, int *status) {
    if (!handle_signals(pass_on))
        return false;
    if (!relay_run(relay, exec_server))
        return false;
    if (!channel_receive(exec_server, status, sizeof *status, NULL, 0))
        return false;

    /* The program has ended, so from here on a signal acts on the stand-in itself. */
    if (!handle_signals(SIG_DFL))
        return false;
    return relay_finish(relay);
}

/* Ends with the program's exit status, or by the signal that killed the program. */
static _Noreturn void end_as(int status) {
    sigset_t none;
    if (WIFSIGNALED(status) && sigemptyset(&none) == 0) {
        (void)signal(WTERMSIG(status), SIG_DFL); /* refused for SIGKILL, which needs none */
        (void)sigprocmask(SIG_SETMASK, &none, NULL);
        (void)raise(WTERMSIG(status));
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_OWN_FAULT);
}

int main(int count, char **words) {
    Relay relay;
    int status = 0;
    (void)count;
    if (!start_program(&relay, words))
        give_up("cannot reach the workspace's cell");
    if (!await_program(&relay, &status))
        give_up("lost the workspace's cell");
    end_as(status);
}
