/* What the proxy and each of its connections are told: which hosts to allow, and the limits. */
#pragma once

#include "base/vec.h"

typedef struct {
    int listener;     /* a socket in the cell's network; the proxy closes it */
    Strings patterns; /* see policy/url_patterns.h */
    /* Hears of each request, on any thread, before the agent has its answer. `origin` is
     * "scheme://host:port". May be NULL. */
    void (*tell)(void *context, const char *origin, bool is_allowed);
    void *context;
} ProxyOptions;

/* Times are in milliseconds. */
typedef struct {
    size_t connections; /* open at once; one more is answered with 503 */
    uint64_t burst;     /* how many connections are accepted without a pause */
    uint64_t interval;  /* the pause between connections after that */
    uint64_t head_time; /* to send a request's head */
    uint64_t dial_time; /* to look up a name, and again to connect */
    uint64_t idle_time; /* with no byte moving either way */
} ProxyLimits;
