#include "builder/mcp/stream.h"

#include "base/interrupt.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

Inflow inflow_new(Pool *pool, size_t limit) {
    return (Inflow){.bytes = buf_new(pool), .limit = limit};
}

void inflow_add(Inflow *in, const void *bytes, size_t size) {
    if (in->start > 0) {
        memmove(in->bytes.data, in->bytes.data + in->start, in->bytes.size - in->start);
        buf_set_size(&in->bytes, in->bytes.size - in->start);
        in->searched -= in->start;
        in->start = 0;
    }
    buf_add(&in->bytes, bytes, size);
}

void inflow_read(Inflow *in, int fd) {
    char bytes[64 * KIB];
    const ssize_t size = read(fd, bytes, sizeof bytes);
    if (size > 0)
        inflow_add(in, bytes, (size_t)size);
    else if (size == 0 || (errno != EINTR && errno != EAGAIN))
        in->has_ended = true;
}

bool inflow_next(Inflow *in, InflowLine *line) {
    while (in->start < in->bytes.size) {
        const char *first = in->bytes.data + in->start;
        const char *end =
            memchr(in->bytes.data + in->searched, '\n', in->bytes.size - in->searched);
        const size_t size = end ? (size_t)(end - first) : in->bytes.size - in->start;
        const bool was_skipping = in->is_skipping;
        in->searched = in->start + size + (end != NULL);
        if (!end && !in->has_ended && !was_skipping && size <= in->limit)
            return false;
        in->start = in->searched;
        in->is_skipping = !end;
        if (!was_skipping) {
            *line = size > in->limit ? (InflowLine){0} : (InflowLine){first, size};
            return true;
        }
    }
    return false;
}

bool outflow_is_empty(const Outflow *out) {
    return out->bytes.size == 0;
}

bool outflow_write(Outflow *out, int fd) {
    /* A pipe that is ready has room for PIPE_BUF bytes; a longer write could block. */
    const size_t left = out->bytes.size - out->sent;
    const ssize_t size = write(fd, out->bytes.data + out->sent, left < PIPE_BUF ? left : PIPE_BUF);
    if (size < 0)
        return errno == EINTR || errno == EAGAIN;
    out->sent += (size_t)size;
    if (out->sent == out->bytes.size) {
        buf_set_size(&out->bytes, 0);
        out->sent = 0;
    }
    return true;
}

bool stream_await(struct pollfd *watched, size_t count, int milliseconds, Error *error) {
    const struct timespec deadline = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    sigset_t all;
    sigset_t usual;
    /* Signals are held between the question and the wait, where one would go unnoticed. */
    if (sigfillset(&all) != 0 || sigprocmask(SIG_BLOCK, &all, &usual) != 0)
        die("cannot handle signals");
    const bool waited = interrupt_check(error) &&
                        (ppoll(watched, count, milliseconds < 0 ? NULL : &deadline, &usual) >= 0 ||
                         errno == EINTR || FAIL_ERRNO(error, "cannot wait for input"));
    if (sigprocmask(SIG_SETMASK, &usual, NULL) != 0)
        die("cannot handle signals");
    return waited && interrupt_check(error);
}
