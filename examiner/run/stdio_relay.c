#include "examiner/run/stdio_relay.h"

#include "base/flow.h"
#include "base/interrupt.h"
#include "examiner/sandbox/channel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

/* How often we look for an interrupt and for a new window size while nothing else happens. */
enum { CHECK_MILLISECONDS = 100 };
enum { INPUT, OUTPUT, ERRORS, STREAM_COUNT };

typedef struct {
    int ends[STREAM_COUNT]; /* our ends of the command's streams, each -1 once it is over */
    int out;                /* where the command's standard output goes */
    Flow input;             /* from our standard input to ends[INPUT] */
} Relay;

Streams relay_streams(Streams otherwise) {
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        return STREAMS_TERMINAL;
    return otherwise;
}

const char *relay_term(Pool *pool, Streams streams) {
    const char *kind = getenv("TERM");
    if (streams != STREAMS_TERMINAL || !kind)
        kind = "dumb";
    return pool_printf(pool, "TERM=%s", kind);
}

static void restore_terminal(void *modes) {
    (void)tcsetattr(STDIN_FILENO, TCSADRAIN, modes); /* the terminal may have hung up */
}

/* Until the pool ends, every key goes to the command's terminal as it is typed, Ctrl-C included. */
static bool make_terminal_raw(Pool *pool, Error *error) {
    struct termios *modes = POOL_NEW(pool, struct termios);
    if (tcgetattr(STDIN_FILENO, modes) != 0)
        return FAIL_ERRNO(error, "cannot use the terminal");
    pool_defer(pool, restore_terminal, modes);

    struct termios raw = *modes;
    cfmakeraw(&raw);
    if (tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) != 0)
        return FAIL_ERRNO(error, "cannot use the terminal");
    return true;
}

/* This can be called often: the kernel sends SIGWINCH only if the size has changed. */
static void pass_window_size(int terminal) {
    struct winsize size;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        (void)ioctl(terminal, TIOCSWINSZ, &size);
}

static void pass_input(Relay *relay) {
    if (flow_advance(&relay->input) == FLOW_OPEN)
        return;
    /* A socket stays open through ends[OUTPUT], so closing alone would not end the input. */
    (void)shutdown(relay->ends[INPUT], SHUT_WR);
    fd_close(&relay->ends[INPUT]);
}

static bool pass_output(int *from, int to, const char *stream_name, Error *error) {
    size_t copied = 0;
    const FlowState state = flow_copy(*from, to, &copied);
    if (state == FLOW_WRITE_FAILED)
        return FAIL_ERRNO(error, "cannot write to standard %s", stream_name);
    /* A failed read is an end too: a terminal gives EIO once its other side is closed. */
    if (state != FLOW_OPEN)
        fd_close(from);
    return true;
}

static bool pass_until_output_ends(Relay *relay, Error *error) {
    int *const ends = relay->ends;
    while (ends[OUTPUT] >= 0 || ends[ERRORS] >= 0) {
        struct pollfd events[] = {
            [INPUT] = flow_wanted(&relay->input),
            [OUTPUT] = {.fd = ends[OUTPUT], .events = POLLIN},
            [ERRORS] = {.fd = ends[ERRORS], .events = POLLIN},
        };
        if (!interrupt_check(error))
            return false;
        pass_window_size(ends[OUTPUT]);
        if (poll(events, LENGTH(events), CHECK_MILLISECONDS) <= 0)
            continue;

        if (events[OUTPUT].revents && !pass_output(&ends[OUTPUT], relay->out, "output", error))
            return false;
        if (events[ERRORS].revents && !pass_output(&ends[ERRORS], STDERR_FILENO, "error", error))
            return false;
        if (events[INPUT].revents)
            pass_input(relay);
    }
    return true;
}

static void close_ends(void *thing) {
    Relay *relay = thing;
    for (size_t i = 0; i < STREAM_COUNT; i++)
        fd_close(&relay->ends[i]);
}

bool relay_join(Streams streams, int stream, int out, Error *error) {
    SCOPED_POOL(local);
    Relay *relay = POOL_NEW(local, Relay);
    *relay = (Relay){.ends = {-1, -1, -1}, .out = out};
    pool_defer(local, close_ends, relay);

    /* The socket either carries the data itself, or brings a terminal or three pipes. */
    if (streams == STREAMS_DATA)
        relay->ends[INPUT] = fcntl(stream, F_DUPFD_CLOEXEC, 0);
    else if (!channel_receive(stream, &(char){0}, 1, relay->ends, STREAM_COUNT))
        return true; /* the command never started, and its outcome says why */
    /* A socket or a terminal serves for both directions. */
    if (streams != STREAMS_PIPES)
        relay->ends[OUTPUT] = fcntl(relay->ends[INPUT], F_DUPFD_CLOEXEC, 0);
    if (relay->ends[OUTPUT] < 0 || fcntl(relay->ends[INPUT], F_SETFL, O_NONBLOCK) != 0)
        return FAIL_ERRNO(error, "cannot reach the cell");

    relay->input = (Flow){
        .from = STDIN_FILENO,
        .to = relay->ends[INPUT],
        .held = buf_new(local),
        .allowance = FLOW_UNLIMITED,
    };
    if (streams == STREAMS_TERMINAL && !make_terminal_raw(local, error))
        return false;
    return pass_until_output_ends(relay, error);
}
