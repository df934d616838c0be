#include "examiner/run/stdio_relay.h"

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

enum { BLOCK_SIZE = 16 * 1024, LOOK_MILLISECONDS = 100 };
enum { INPUT, OUTPUT, ERRORS, ENDS };

typedef struct {
    int ends[ENDS]; /* the command's, each -1 once it is over */
    int out;
    bool is_typing; /* our own input has not ended */
    char typed[BLOCK_SIZE];
    ssize_t held;
    ssize_t sent;
} Relay;

Streams relay_streams(Streams otherwise) {
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? STREAMS_TERMINAL : otherwise;
}

const char *relay_term(Pool *pool, Streams streams) {
    const char *kind = getenv("TERM");
    return pool_printf(pool, "TERM=%s", streams == STREAMS_TERMINAL && kind ? kind : "dumb");
}

static void restore_terminal(void *modes) {
    (void)tcsetattr(STDIN_FILENO, TCSADRAIN, modes); /* it may have hung up */
}

static bool make_raw(Pool *pool, Error *error) {
    struct termios *modes = POOL_NEW(pool, struct termios);
    if (tcgetattr(STDIN_FILENO, modes) != 0)
        return FAIL_ERRNO(error, "cannot use the terminal");
    struct termios raw = *modes;
    cfmakeraw(&raw);
    pool_defer(pool, restore_terminal, modes);
    return tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0 ||
           FAIL_ERRNO(error, "cannot use the terminal");
}

/* The kernel tells the command only if the size has changed. */
static void pass_window_size(int terminal) {
    struct winsize size;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        (void)ioctl(terminal, TIOCSWINSZ, &size);
}

static void end_input(Relay *relay) {
    (void)shutdown(relay->ends[INPUT], SHUT_WR); /* only a socket needs it */
    fd_close(&relay->ends[INPUT]);
    relay->is_typing = false;
    relay->held = relay->sent = 0;
}

static void pass_input(Relay *relay) {
    if (relay->sent < relay->held) {
        const ssize_t size = write(relay->ends[INPUT], relay->typed + relay->sent,
                                   (size_t)(relay->held - relay->sent));
        relay->sent += size > 0 ? size : 0;
        if (size < 0 && errno != EAGAIN && errno != EINTR)
            end_input(relay);
        return;
    }
    relay->sent = 0;
    relay->held = read(STDIN_FILENO, relay->typed, sizeof relay->typed);
    if (relay->held == 0 || (relay->held < 0 && errno != EAGAIN && errno != EINTR))
        end_input(relay);
}

static bool pass_output(Relay *relay, int end, Error *error) {
    char shown[BLOCK_SIZE];
    const ssize_t size = read(relay->ends[end], shown, sizeof shown);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        fd_close(&relay->ends[end]);
    return size <= 0 || fd_write(end == OUTPUT ? relay->out : STDERR_FILENO, shown, (size_t)size) ||
           FAIL_ERRNO(error, "cannot write to standard %s", end == OUTPUT ? "output" : "error");
}

static bool pass_all(Relay *relay, Error *error) {
    while (relay->ends[OUTPUT] >= 0 || relay->ends[ERRORS] >= 0) {
        const bool is_holding = relay->sent < relay->held;
        struct pollfd events[] = {[INPUT] = {is_holding         ? relay->ends[INPUT]
                                             : relay->is_typing ? STDIN_FILENO
                                                                : -1,
                                             is_holding ? POLLOUT : POLLIN, 0},
                                  [OUTPUT] = {relay->ends[OUTPUT], POLLIN, 0},
                                  [ERRORS] = {relay->ends[ERRORS], POLLIN, 0}};
        if (!interrupt_check(error))
            return false;
        pass_window_size(relay->ends[OUTPUT]);
        if (poll(events, LENGTH(events), LOOK_MILLISECONDS) <= 0)
            continue;
        for (int end = OUTPUT; end <= ERRORS; end++)
            if (events[end].revents && !pass_output(relay, end, error))
                return false;
        if (events[INPUT].revents)
            pass_input(relay);
    }
    return true;
}

static void close_ends(void *relay) {
    for (size_t i = 0; i < ENDS; i++)
        fd_close(&((Relay *)relay)->ends[i]);
}

bool relay_join(Streams streams, int stream, int out, Error *error) {
    SCOPED_POOL(local);
    Relay *relay = POOL_NEW(local, Relay);
    *relay = (Relay){.ends = {-1, -1, -1}, .out = out, .is_typing = true};
    pool_defer(local, close_ends, relay);
    if (streams == STREAMS_DATA)
        relay->ends[INPUT] = fcntl(stream, F_DUPFD_CLOEXEC, 0);
    else if (!channel_receive(stream, &(char){0}, 1, relay->ends, ENDS))
        return true; /* the command never started, and its outcome says why */
    if (streams != STREAMS_PIPES)
        relay->ends[OUTPUT] = fcntl(relay->ends[INPUT], F_DUPFD_CLOEXEC, 0);
    if (relay->ends[OUTPUT] < 0 || fcntl(relay->ends[INPUT], F_SETFL, O_NONBLOCK) != 0)
        return FAIL_ERRNO(error, "cannot reach the cell");
    return (streams != STREAMS_TERMINAL || make_raw(local, error)) && pass_all(relay, error);
}
