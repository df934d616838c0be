/* Lines in and bytes out, for a loop that must never be stuck on one descriptor. Descriptors stay
 * blocking, since standard streams are shared with other processes. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <poll.h>

typedef struct {
    Buf bytes;
    size_t limit;     /* of a line, without its end */
    size_t start;     /* of the next line */
    size_t searched;  /* there is no line end between `start` and here */
    bool is_skipping; /* the rest of a line that was too long */
    bool has_ended;
} Inflow;

typedef struct {
    const char *bytes; /* good until the inflow next grows; NULL for a line past the limit */
    size_t size;
} InflowLine;

Inflow inflow_new(Pool *pool, size_t limit);
/* Memory stays bounded if these two are called only after inflow_next has said no. */
void inflow_add(Inflow *in, const void *bytes, size_t size);
/* For a descriptor that is ready. A failure counts as the end. */
void inflow_read(Inflow *in, int fd);
/* False if no whole line is there. After the end, the last one needs no line end. */
MUST_CHECK bool inflow_next(Inflow *in, InflowLine *line);

typedef struct {
    Buf bytes;
    size_t sent;
} Outflow;

bool outflow_is_empty(const Outflow *out);
/* Writes some, to a descriptor that is ready. False if nobody reads it any more. */
MUST_CHECK bool outflow_write(Outflow *out, int fd);

enum { STREAM_FOREVER = -1 };

/* `poll`, which fails on a signal that asks us to stop, however early that came. */
MUST_CHECK bool stream_await(struct pollfd *watched, size_t count, int milliseconds, Error *error);
