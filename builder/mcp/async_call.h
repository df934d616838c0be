/* Makes one rpc_call at a time in a child process, so that this process can still answer pings and
 * notice signals. Call async_call_start, poll `child.ended`, then call async_call_finish. */
#pragma once

#include "builder/mcp/child.h"
#include "builder/rpc/client.h"

/* After a burst of this many, calls are held back to one in each interval. */
enum { ASYNC_CALL_BURST = 60, ASYNC_CALL_INTERVAL_MILLISECONDS = 100 };

typedef struct {
    const RpcClient *client;
    Child child;
    int reply;             /* a file in memory, to which the child writes */
    uint64_t booked_until; /* when the calls so far will have had an interval each */
} AsyncCall;

/* The pool's end abandons a call that is under way. */
AsyncCall *async_call_new(Pool *pool, const RpcClient *client);
bool async_call_is_running(const AsyncCall *call);
/* Counts a call at the time `now`, and says for how many milliseconds it must be held back. */
uint64_t async_call_pace(AsyncCall *call, uint64_t now);
MUST_CHECK bool async_call_start(AsyncCall *call, const Strings *words, const Buf *input,
                                 Error *error);
/* Call once `child.ended` is readable. If there was no reply, the status is 2 and `err` says so. */
Reply async_call_finish(Pool *pool, AsyncCall *call);
/* What a builder may be told of a call that failed with `error`. */
Reply async_call_failure(Pool *pool, const Error *error);
