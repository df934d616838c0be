/* Output is simply copied. Input is not, because a program that ignores its input must leave it for
 * the next reader, as in `while read line; do program "$line"; done <cases`. So we offer the
 * program a copy of the next bytes, and afterwards consume from our own input only as many as it
 * read. */
#include "examiner/sandbox/standin/relay.h"

#include "base/file.h"
#include "base/flow.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OFFER_SIZE = 4096 };
/* The first two are also indexes of Relay.outputs. */
enum { OUTPUT, ERRORS, INPUT, EXEC_SERVER };

static InputKind input_kind(mode_t mode) {
    if (S_ISREG(mode))
        return INPUT_FILE;
    if (S_ISFIFO(mode))
        return INPUT_PIPE;
    if (S_ISSOCK(mode))
        return INPUT_SOCKET;
    return INPUT_OTHER;
}

static bool open_input_pipe(Relay *relay, int *far_end) {
    if (!fd_open_pipe(far_end, &relay->input))
        return false;
    /* A pipe of one page is writable only when it is empty, so poll tells us when the program has
     * read the whole offer. */
    if (fcntl(relay->input, F_SETPIPE_SZ, OFFER_SIZE) < 0)
        return false;
    return fcntl(relay->input, F_SETFL, O_NONBLOCK) == 0;
}

static bool is_same_file(const struct stat *left, const struct stat *right) {
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

bool relay_open(Relay *relay, int far_ends[static 3]) {
    struct stat ours[3];
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &ours[fd]) != 0)
            return false;
    *relay =
        (Relay){.kind = input_kind(ours[STDIN_FILENO].st_mode), .input = -1, .outputs = {-1, -1}};

    if (!open_input_pipe(relay, &far_ends[STDIN_FILENO]))
        return false;
    if (!fd_open_pipe(&relay->outputs[OUTPUT], &far_ends[STDOUT_FILENO]))
        return false;
    /* After 2>&1, one pipe for both streams keeps their bytes in order. */
    if (is_same_file(&ours[STDOUT_FILENO], &ours[STDERR_FILENO])) {
        far_ends[STDERR_FILENO] = dup(far_ends[STDOUT_FILENO]);
        return far_ends[STDERR_FILENO] >= 0;
    }
    return fd_open_pipe(&relay->outputs[ERRORS], &far_ends[STDERR_FILENO]);
}

static size_t bytes_waiting(int pipe) {
    int count = 0;
    if (ioctl(pipe, FIONREAD, &count) != 0 || count <= 0)
        return 0;
    return (size_t)count;
}

static ssize_t peek_at_input(InputKind kind, char block[static OFFER_SIZE]) {
    if (kind == INPUT_FILE)
        return pread(STDIN_FILENO, block, OFFER_SIZE, lseek(STDIN_FILENO, 0, SEEK_CUR));
    if (kind == INPUT_SOCKET)
        return recv(STDIN_FILENO, block, OFFER_SIZE, MSG_PEEK | MSG_DONTWAIT);
    /* A terminal or another device cannot be read without consuming the bytes. */
    return read(STDIN_FILENO, block, OFFER_SIZE);
}

/* Returns the number of bytes copied, 0 at the end of our input, or -1. */
static ssize_t copy_next_input(const Relay *relay) {
    if (relay->kind == INPUT_PIPE)
        return tee(STDIN_FILENO, relay->input, OFFER_SIZE, SPLICE_F_NONBLOCK);

    char block[OFFER_SIZE];
    const ssize_t size = peek_at_input(relay->kind, block);
    if (size <= 0)
        return size;
    return write(relay->input, block, (size_t)size);
}

static void offer_input(Relay *relay) {
    const ssize_t size = copy_next_input(relay);
    if (size > 0)
        relay->offered = (size_t)size;
    else if (size == 0 || !flow_should_retry())
        fd_close(&relay->input);
}

static size_t bytes_read_by_program(const Relay *relay) {
    if (relay->offered == 0)
        return 0;
    const size_t unread = bytes_waiting(relay->input);
    if (unread >= relay->offered)
        return 0;
    return relay->offered - unread;
}

/* Ends an offer, by consuming as much of our own input as the program has read. */
static bool consume_input(Relay *relay) {
    char block[OFFER_SIZE];
    const size_t used = bytes_read_by_program(relay);
    relay->offered = 0;
    if (used == 0 || used > sizeof block)
        return true;
    if (relay->kind == INPUT_OTHER)
        return true; /* peek_at_input has consumed the bytes already */

    /* Another reader of the same input may have taken the bytes meanwhile, so a read
     * could block. */
    struct pollfd ours = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&ours, 1, 0) <= 0)
        return true;
    return read(STDIN_FILENO, block, used) >= 0 || errno == EAGAIN;
}

/* Returns the number of bytes passed on. */
static size_t pass_output(Relay *relay, int stream) {
    int ours = STDOUT_FILENO + stream;
    size_t copied = 0;
    if (flow_copy(relay->outputs[stream], ours, &copied) == FLOW_OPEN)
        return copied;

    /* When one side has ended we close both, so the check sees EOF or the program gets SIGPIPE. */
    fd_close(&relay->outputs[stream]);
    fd_close(&ours);
    return 0;
}

static bool has_open_output(const Relay *relay) {
    return relay->outputs[OUTPUT] >= 0 || relay->outputs[ERRORS] >= 0;
}

bool relay_run(Relay *relay, int exec_server) {
    while (exec_server >= 0 || has_open_output(relay)) {
        const bool may_offer = relay->input >= 0 && relay->offered == 0;
        struct pollfd events[] = {
            [OUTPUT] = {.fd = relay->outputs[OUTPUT], .events = POLLIN},
            [ERRORS] = {.fd = relay->outputs[ERRORS], .events = POLLIN},
            [INPUT] = {.fd = relay->input, .events = POLLOUT},
            [EXEC_SERVER] = {.fd = exec_server, .events = POLLIN},
        };
        if (may_offer)
            events[INPUT] = (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN};
        if (TEMP_FAILURE_RETRY(poll(events, LENGTH(events), -1)) < 0)
            return false;
        if (events[EXEC_SERVER].revents)
            return true;

        for (int stream = OUTPUT; stream <= ERRORS; stream++)
            if (events[stream].revents)
                (void)pass_output(relay, stream);
        if (!events[INPUT].revents)
            continue;
        if (may_offer)
            offer_input(relay);
        else if (!consume_input(relay))
            return false;
    }
    return true;
}

/* Passes on only what is in the pipe now, since a process that the program left running may write
 * for ever. Closes the pipe if it is then empty and has no writers. */
static void pass_waiting_output(Relay *relay, int stream) {
    size_t left = bytes_waiting(relay->outputs[stream]);
    while (left > 0) {
        const size_t passed = pass_output(relay, stream);
        if (passed == 0 || passed >= left)
            break;
        left -= passed;
    }

    struct pollfd end = {.fd = relay->outputs[stream], .events = POLLIN};
    if (poll(&end, 1, 0) == 1 && end.revents == POLLHUP)
        fd_close(&relay->outputs[stream]);
}

bool relay_finish(Relay *relay) {
    if (!consume_input(relay))
        return false;
    fd_close(&relay->input);
    pass_waiting_output(relay, OUTPUT);
    pass_waiting_output(relay, ERRORS);
    if (!has_open_output(relay))
        return true;

    const pid_t child = fork();
    if (child == 0) {
        fd_close(&(int){STDIN_FILENO});
        _exit(relay_run(relay, -1) ? 0 : 1);
    }
    return child > 0;
}
