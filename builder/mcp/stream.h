/* Reads lines and writes bytes for a poll loop that must never be stuck on one descriptor. The
 * descriptors stay blocking, because other processes share our standard streams and would see
 * O_NONBLOCK too. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <poll.h>

typedef struct {
    Buf bytes;
    size_t limit;     /* of a line, without its end */
    size_t start;     /* of the next line */
    size_t searched;  /* there is no line end between `start` and here */
    bool is_skipping; /* we are dropping the rest of a line that was too long */
    bool has_ended;
} Inflow;

typedef struct {
    const char *bytes; /* good until the inflow next grows; NULL for a line past the limit */
    size_t size;
} InflowLine;

Inflow inflow_new(Pool *pool, size_t limit);
/* Memory stays bounded if these two are called only after inflow_next has returned false. */
void inflow_add(Inflow *in, const void *bytes, size_t size);
/* For a descriptor that is ready. A failure counts as the end. */
void inflow_read(Inflow *in, int fd);
/* False if no whole line is there. Once the input has ended, the last line needs no line end. */
MUST_CHECK bool inflow_next(Inflow *in, InflowLine *line);

typedef struct {
    Buf bytes;
    size_t sent;
} Outflow;

bool outflow_is_empty(const Outflow *out);
/* Writes some of the bytes to a descriptor that is ready. False if it has no reader any more. */
MUST_CHECK bool outflow_write(Outflow *out, int fd);

enum { STREAM_FOREVER = -1 };

/* Like `poll`, but fails if a signal has asked us to stop, even one that came before the call. */
MUST_CHECK bool stream_await(struct pollfd *watched, size_t count, int milliseconds, Error *error);
