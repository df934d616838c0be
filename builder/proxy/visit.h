/* One connection of the agent's: its request is read, judged, and then refused or relayed. */
#pragma once

#include "builder/proxy.h"

typedef struct {
    const ProxyOrder *order;
    const ProxyLimits *limits;
    int stop;   /* see wait.h */
    int client; /* does not block; the caller closes it */
} Visit;

void visit_serve(const Visit *visit);
/* Says that the proxy is full, without waiting. */
void visit_turn_away(int client);
