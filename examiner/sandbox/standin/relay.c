#include "examiner/sandbox/standin/relay.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OFFER_SIZE = 4096, BLOCK_SIZE = 64 * 1024 };

static bool open_pipe(int *reading, int *writing) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *reading = ends[0];
    *writing = ends[1];
    return true;
}

bool relay_open(Relay *relay, int far_ends[static 3]) {
    struct stat streams[3];
    for (int fd = 0; fd < 3; fd++)
        if (fstat(fd, &streams[fd]) != 0)
            return false;
    const mode_t mode = streams[STDIN_FILENO].st_mode;
    *relay = (Relay){.kind = S_ISREG(mode)    ? INPUT_FILE
                             : S_ISFIFO(mode) ? INPUT_PIPE
                             : S_ISSOCK(mode) ? INPUT_SOCKET
                                              : INPUT_OTHER,
                     .input = -1,
                     .outputs = {-1, -1}};
    /* A pipe of one page is writable only when it is empty, which tells that all was read. */
    if (!open_pipe(&far_ends[STDIN_FILENO], &relay->input) ||
        fcntl(relay->input, F_SETPIPE_SZ, OFFER_SIZE) < 0 ||
        fcntl(relay->input, F_SETFL, O_NONBLOCK) != 0 ||
        !open_pipe(&relay->outputs[0], &far_ends[STDOUT_FILENO]))
        return false;
    /* After 2>&1, one pipe keeps the two streams in order. */
    if (streams[1].st_dev == streams[2].st_dev && streams[1].st_ino == streams[2].st_ino)
        return (far_ends[STDERR_FILENO] = dup(far_ends[STDOUT_FILENO])) >= 0;
    return open_pipe(&relay->outputs[1], &far_ends[STDERR_FILENO]);
}

static size_t bytes_waiting(int pipe) {
    int count = 0;
    return ioctl(pipe, FIONREAD, &count) == 0 && count > 0 ? (size_t)count : 0;
}

static ssize_t peek(InputKind kind, char block[static OFFER_SIZE]) {
    if (kind == INPUT_FILE)
        return pread(STDIN_FILENO, block, OFFER_SIZE, lseek(STDIN_FILENO, 0, SEEK_CUR));
    if (kind == INPUT_SOCKET)
        return recv(STDIN_FILENO, block, OFFER_SIZE, MSG_PEEK | MSG_DONTWAIT);
    return read(STDIN_FILENO, block, OFFER_SIZE);
}

/* Input is offered without being used up, since a program that ignores it must leave it for the
 * next reader, as in `while read line; do program "$line"; done <cases`. */
static void offer_input(Relay *relay) {
    char block[OFFER_SIZE];
    ssize_t size = relay->kind == INPUT_PIPE
                       ? tee(STDIN_FILENO, relay->input, OFFER_SIZE, SPLICE_F_NONBLOCK)
                       : peek(relay->kind, block);
    if (size > 0 && relay->kind != INPUT_PIPE)
        size = write(relay->input, block, (size_t)size);
    if (size > 0)
        relay->offered = (size_t)size;
    else if (size == 0 || (errno != EAGAIN && errno != EINTR))
        fd_close(&relay->input);
}

/* Uses up as much of our input as the program has read. */
static bool settle_input(Relay *relay) {
    char block[OFFER_SIZE];
    struct pollfd ours = {STDIN_FILENO, POLLIN, 0};
    const size_t unread = relay->offered > 0 ? bytes_waiting(relay->input) : 0;
    const size_t used = relay->offered > unread ? relay->offered - unread : 0;
    relay->offered = 0;
    /* Another reader of the same input may have taken the bytes meanwhile. */
    return used == 0 || used > sizeof block || relay->kind == INPUT_OTHER ||
           poll(&ours, 1, 0) <= 0 || read(STDIN_FILENO, block, used) >= 0 || errno == EAGAIN;
}

/* Closing one end passes the news to the other: EOF to the check, SIGPIPE to the program. */
static size_t pass_output(Relay *relay, int stream) {
    char block[BLOCK_SIZE];
    int ours = STDOUT_FILENO + stream;
    const ssize_t size = TEMP_FAILURE_RETRY(read(relay->outputs[stream], block, sizeof block));
    if (size > 0 && fd_write(ours, block, (size_t)size))
        return (size_t)size;
    fd_close(&relay->outputs[stream]);
    fd_close(&ours);
    return 0;
}

bool relay_run(Relay *relay, int exec_server) {
    enum { OUTPUT, ERRORS, INPUT, EXEC_SERVER };
    while (exec_server >= 0 || relay->outputs[0] >= 0 || relay->outputs[1] >= 0) {
        const bool is_offering = relay->input < 0 || relay->offered > 0;
        struct pollfd events[] = {[OUTPUT] = {relay->outputs[0], POLLIN, 0},
                                  [ERRORS] = {relay->outputs[1], POLLIN, 0},
                                  [INPUT] = {is_offering ? relay->input : STDIN_FILENO,
                                             is_offering ? POLLOUT : POLLIN, 0},
                                  [EXEC_SERVER] = {exec_server, POLLIN, 0}};
        if (TEMP_FAILURE_RETRY(poll(events, LENGTH(events), -1)) < 0)
            return false;
        if (events[EXEC_SERVER].revents)
            return true;
        for (int stream = OUTPUT; stream <= ERRORS; stream++)
            if (events[stream].revents)
                (void)pass_output(relay, stream);
        if (events[INPUT].revents && !is_offering)
            offer_input(relay);
        else if (events[INPUT].revents && !settle_input(relay))
            return false;
    }
    return true;
}

bool relay_finish(Relay *relay) {
    if (!settle_input(relay))
        return false;
    fd_close(&relay->input);
    for (int stream = 0; stream < 2; stream++) {
        /* No more than is there now: what the program left running may write for ever. */
        for (size_t left = bytes_waiting(relay->outputs[stream]); left > 0;) {
            const size_t passed = pass_output(relay, stream);
            left = passed > 0 && passed < left ? left - passed : 0;
        }
        struct pollfd end = {relay->outputs[stream], POLLIN, 0};
        if (poll(&end, 1, 0) == 1 && end.revents == POLLHUP)
            fd_close(&relay->outputs[stream]);
    }
    if (relay->outputs[0] < 0 && relay->outputs[1] < 0)
        return true;
    const pid_t child = fork();
    if (child == 0) {
        fd_close(&(int){STDIN_FILENO});
        _exit(relay_run(relay, -1) ? 0 : 1);
    }
    return child > 0;
}
