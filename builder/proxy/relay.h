/* Carries bytes both ways between the agent's socket and a server's. Each direction ends
 * by itself. */
#pragma once

#include "base/flow.h"

typedef struct {
    Flow up;               /* from the agent to the server */
    Flow down;             /* from the server to the agent */
    bool ends_with_answer; /* stop once `down` is over, even if the agent has more to send */
    int stop;              /* see Deadline in wait.h */
    uint64_t idle_time;    /* in milliseconds */
} Relay;

/* Returns when the exchange is over, a socket breaks, both sides are idle or the proxy stops. */
void relay_run(Relay *relay);
