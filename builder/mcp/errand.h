/* One desk_call at a time, made by a child process, so that ours still hears pings and signals. */
#pragma once

#include "builder/desk.h"
#include "builder/mcp/child.h"

/* After a burst of this many, calls are held back to one in each interval. */
enum { ERRAND_BURST = 60, ERRAND_INTERVAL_MILLISECONDS = 100 };

typedef struct {
    const Desk *desk;
    Child child;
    int reply;        /* a file in memory */
    uint64_t paid_at; /* when the calls so far will have had an interval each */
} Errand;

/* The pool's end abandons a call that is under way. */
Errand *errand_new(Pool *pool, const Desk *desk);
bool errand_is_out(const Errand *errand);
/* Counts a call at the time `now`, and says for how many milliseconds it must be held back. */
uint64_t errand_pace(Errand *errand, uint64_t now);
MUST_CHECK bool errand_start(Errand *errand, const Strings *words, const Buf *input, Error *error);
/* Once `child.ended` is readable. If there was no reply, the status is 2 and `err` says so. */
Reply errand_finish(Pool *pool, Errand *errand);
/* What a builder may be told of a call that failed with `error`. */
Reply errand_failure(Pool *pool, const Error *error);
