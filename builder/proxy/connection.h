/* One connection of the agent's: its request is read, judged, and then refused or relayed. */
#pragma once

#include "builder/proxy/options.h"

typedef struct {
    const ProxyOptions *options;
    const ProxyLimits *limits;
    int stop;   /* see Deadline in wait.h */
    int client; /* the agent's socket, non-blocking; the caller closes it */
} Connection;

void connection_serve(const Connection *connection);
/* Says that the proxy is full, without waiting. */
void connection_turn_away(int client);
