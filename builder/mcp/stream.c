#include "builder/mcp/stream.h"

#include "base/flow.h"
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
    /* Drop the lines that have been taken. */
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
    else if (size == 0 || !flow_should_retry())
        in->has_ended = true;
}

bool inflow_next(Inflow *in, InflowLine *line) {
    while (in->start < in->bytes.size) {
        const char *first = in->bytes.data + in->start;
        const char *end =
            memchr(in->bytes.data + in->searched, '\n', in->bytes.size - in->searched);
        const size_t size = end ? (size_t)(end - first) : in->bytes.size - in->start;
        const bool is_too_long = size > in->limit;
        const bool was_skipping = in->is_skipping;
        in->searched = in->start + size + (end != NULL);

        const bool may_grow = !end && !in->has_ended;
        if (may_grow && !was_skipping && !is_too_long)
            return false;

        /* A line that is too long is reported once, at once, and its rest is dropped as
         * it comes. */
        in->start = in->searched;
        in->is_skipping = !end;
        if (was_skipping)
            continue;
        *line = is_too_long ? (InflowLine){0} : (InflowLine){.bytes = first, .size = size};
        return true;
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
        return flow_should_retry();
    out->sent += (size_t)size;
    if (out->sent == out->bytes.size) {
        buf_set_size(&out->bytes, 0);
        out->sent = 0;
    }
    return true;
}

/* Call with all signals blocked. ppoll unblocks them atomically, for as long as it waits. */
static bool poll_unless_interrupted(struct pollfd *watched, size_t count, int milliseconds,
                                    const sigset_t *usual_mask, Error *error) {
    const struct timespec timeout = {.tv_sec = milliseconds / 1000,
                                     .tv_nsec = milliseconds % 1000 * 1000000L};
    if (!interrupt_check(error))
        return false;
    const int ready = ppoll(watched, count, milliseconds < 0 ? NULL : &timeout, usual_mask);
    if (ready < 0 && errno != EINTR)
        return FAIL_ERRNO(error, "cannot wait for input");
    return true;
}

bool stream_await(struct pollfd *watched, size_t count, int milliseconds, Error *error) {
    sigset_t all;
    sigset_t usual;
    /* Unless blocked, a signal could come after the check and before the wait, and not end the
     * wait. */
    if (sigfillset(&all) != 0)
        die("cannot handle signals");
    if (sigprocmask(SIG_BLOCK, &all, &usual) != 0)
        die("cannot handle signals");
    const bool has_waited = poll_unless_interrupted(watched, count, milliseconds, &usual, error);
    if (sigprocmask(SIG_SETMASK, &usual, NULL) != 0)
        die("cannot handle signals");

    if (!has_waited)
        return false;
    return interrupt_check(error);
}
