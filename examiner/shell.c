#include "examiner/shell.h"

#include "base/interrupt.h"
#include "examiner/sandbox/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

enum { BLOCK_SIZE = 4096, A_YEAR = 365 * 24 * 3600, LOOK_MILLISECONDS = 100 };

/* `check` runs the check's own command, $1, in the folder in which the shell starts. */
#define DEFINE_CHECK "eval \"check() (cd ${PWD@Q} && exec $1 \\\"\\$@\\\")\"; export -f check; "

static Strings shell_command(Pool *pool, const Check *check, bool on_terminal) {
    Strings words = {0};
    Strings command = {0};
    EACH (word, check->command)
        VEC_PUSH(pool, &words, text_shell_quote(pool, *word));
    VEC_PUSH(pool, &command, "bash");
    VEC_PUSH(pool, &command, "-c");
    VEC_PUSH(pool, &command,
             on_terminal ? DEFINE_CHECK
                 "echo 'Type check to run this check, and exit to leave. Nothing here is kept.'; "
                 "PS1='$WARRANT_CHECK_ID:\\w\\$ ' exec bash --norc -i"
                         : DEFINE_CHECK "exec bash 2>&1");
    VEC_PUSH(pool, &command, "bash");
    VEC_PUSH(pool, &command, strings_join(pool, &words, " "));
    return command;
}

static void restore_terminal(void *modes) {
    (void)tcsetattr(STDIN_FILENO, TCSADRAIN, modes); /* it may have hung up */
}

/* The cell has a terminal of its own, and never ours: it could otherwise type into it. */
static bool attach_terminal(Pool *pool, int *stream, Error *error) {
    struct termios *modes = POOL_NEW(pool, struct termios);
    SCOPED_FD int channel = fd_take(stream);
    char byte = 0;
    if (!channel_receive(channel, &byte, sizeof byte, stream, 1))
        return true; /* the shell never started, and the outcome says why */
    if (tcgetattr(STDIN_FILENO, modes) != 0)
        return FAIL_ERRNO(error, "cannot use the terminal");
    struct termios raw = *modes;
    cfmakeraw(&raw);
    pool_defer(pool, restore_terminal, modes);
    return tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0 ||
           FAIL_ERRNO(error, "cannot use the terminal");
}

/* The kernel tells the shell only if the size has changed. */
static void pass_window_size(int stream) {
    struct winsize size;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        (void)ioctl(stream, TIOCSWINSZ, &size);
}

static bool relay(int stream, Error *error) {
    char typed[BLOCK_SIZE];
    char shown[BLOCK_SIZE];
    ssize_t held = 0;
    ssize_t sent = 0;
    int input = STDIN_FILENO;
    if (fcntl(stream, F_SETFL, O_NONBLOCK) != 0)
        return FAIL_ERRNO(error, "cannot reach the shell");
    while (interrupt_check(error)) {
        struct pollfd events[] = {{stream, sent < held ? POLLIN | POLLOUT : POLLIN, 0},
                                  {sent < held ? -1 : input, POLLIN, 0}};
        pass_window_size(stream);
        if (poll(events, LENGTH(events), LOOK_MILLISECONDS) <= 0)
            continue;
        if (events[0].revents & ~POLLOUT) {
            const ssize_t size = read(stream, shown, sizeof shown);
            if (size <= 0 && (size == 0 || errno != EAGAIN))
                return true;
            if (size > 0 && !fd_write(STDOUT_FILENO, shown, (size_t)size))
                return FAIL_ERRNO(error, "cannot write to standard output");
        } else if (events[0].revents) {
            const ssize_t size = write(stream, typed + sent, (size_t)(held - sent));
            sent += size > 0 ? size : 0;
        } else if ((held = read(input, typed, sizeof typed)) > 0) {
            sent = 0;
        } else {
            input = -1;
            (void)shutdown(stream, SHUT_WR); /* a terminal has no such thing */
        }
    }
    return false;
}

bool shell_run(const RunOrder *order, const Check *check, Outcome *outcome, Error *error) {
    SCOPED_POOL(local);
    __attribute__((cleanup(sandbox_release))) Ticket ticket = {-1, -1};
    const bool on_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    const char *kind = getenv("TERM");
    Rig rig;
    Job job;
    int ends[2];
    if (!rig_open(local, local, order, NULL, &rig, error) ||
        !rig_job(local, &rig, check, &job, error))
        return false;
    if (setup_failure(&rig.steps))
        return FAIL(error, "step %zu of setup failed; `warrant verify` shows its output",
                    rig.steps.count);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, "cannot open a channel");
    SCOPED_FD int stream = ends[0];
    SCOPED_FD int far_end = ends[1];
    job.stream = far_end;
    job.command = shell_command(local, check, on_terminal);
    job.terms.streams = on_terminal ? STREAMS_TERMINAL : STREAMS_DATA;
    job.terms.limits.timeout = A_YEAR;
    job.env = (Strings){0};
    VEC_PUSH(local, &job.env, pool_printf(local, "TERM=%s", on_terminal && kind ? kind : "dumb"));
    EACH (variable, check->env)
        VEC_PUSH(local, &job.env, *variable);
    if (!sandbox_submit(rig.sandbox, &job, &ticket, error))
        return false;
    fd_close(&far_end);
    if ((on_terminal && !attach_terminal(local, &stream, error)) ||
        (stream >= 0 && !relay(stream, error)) || !sandbox_await(&ticket, error))
        return false;
    sandbox_collect(&ticket, outcome);
    return true;
}
