/* Carries bytes both ways between two sockets that do not block. Each way ends by itself. */
#pragma once

#include "base/buf.h"

typedef struct {
    int from;
    int to;
    Buf held;           /* read, and to be written before any more is read */
    uint64_t allowance; /* how much more may be read; a byte past it ends the flow */
    size_t written;     /* of what is held */
    bool is_over;
} Flow;

typedef struct {
    Flow up; /* from the agent */
    Flow down;
    bool ends_with_answer; /* once `down` is over, whatever the agent does */
    int stop;              /* see wait.h */
    uint64_t idle_time;
} Relay;

/* Holds as many of these bytes as the allowance covers. */
void relay_hold(Flow *flow, const char *bytes, size_t size);
void relay_run(Relay *relay);
