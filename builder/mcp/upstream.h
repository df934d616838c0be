/* The server behind the proxy, as a process. */
#pragma once

#include "base/vec.h"
#include "builder/mcp/child.h"

typedef struct {
    Child child;
    int input;  /* our end of its standard input, or -1 once closed */
    int output; /* likewise; its standard error is ours */
} Upstream;

/* Call upstream_stop afterwards, unless this fails. */
MUST_CHECK bool upstream_start(const Strings *words, Upstream *server, Error *error);
/* Ends it and its process group. True if it ended with status 0. */
bool upstream_stop(Upstream *server);
