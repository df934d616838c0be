/* The agent's only way out of its cell: an HTTP proxy for the hosts that are listed. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    int listener;     /* in the cell's network; the proxy closes it */
    Strings patterns; /* see policy/url_patterns.h */
    /* Called on any thread, before the agent has its answer. `origin` is "scheme://host:port". */
    void (*tell)(void *context, const char *origin, bool is_allowed);
    void *context;
} ProxyOptions;

/* Serves on threads of its own. The pool ends every connection, and waits for them. */
MUST_CHECK bool proxy_start(Pool *pool, const ProxyOptions *options, Error *error);

/* Times are in milliseconds. */
typedef struct {
    size_t connections; /* at once; one more is answered with 503 */
    uint64_t burst;     /* so many are accepted without a pause, */
    uint64_t interval;  /* and then one each time this has passed */
    uint64_t head_time; /* to send a request's head */
    uint64_t dial_time; /* to look up a name, and again to connect */
    uint64_t idle_time; /* with no byte moving either way */
} ProxyLimits;

/* Those of proxy_start. */
extern const ProxyLimits PROXY_LIMITS;

MUST_CHECK bool proxy_start_within(Pool *pool, const ProxyOptions *options,
                                   const ProxyLimits *limits, Error *error);
/* When a connection that comes `now` may be accepted. `booked` starts as 0, and is kept. */
uint64_t proxy_book_turn(const ProxyLimits *limits, uint64_t *booked, uint64_t now);
