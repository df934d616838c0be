/* The agent's only way out of its cell: an HTTP proxy for the hosts that are listed. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    int listener;     /* in the cell's network; the proxy closes it */
    Strings patterns; /* see policy/hosts.h */
    /* Called on any thread, before the agent has its answer. `origin` is "scheme://host:port". */
    void (*tell)(void *context, const char *origin, bool is_allowed);
    void *context;
} ProxyOrder;

/* Serves on threads of its own. The pool ends every connection, and waits for them. */
MUST_CHECK bool proxy_start(Pool *pool, const ProxyOrder *order, Error *error);
