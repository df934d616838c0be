/* One connection of the agent's: its request is read, judged, and then refused or relayed. */
#pragma once

#include "builder/proxy/proxy.h"

typedef struct {
    const ProxyOptions *options;
    const ProxyLimits *limits;
    int stop;   /* see wait.h */
    int client; /* does not block; the caller closes it */
} Connection;

void connection_serve(const Connection *visit);
/* Says that the proxy is full, without waiting. */
void connection_turn_away(int client);
