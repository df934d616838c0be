/* The process of the MCP server that `warrant mcp --proxy` stands in front of. */
#pragma once

#include "base/vec.h"
#include "builder/mcp/child.h"

typedef struct {
    Child child;
    int input;  /* our end of its standard input, or -1 once closed */
    int output; /* our end of its standard output; it shares our standard error */
} Upstream;

/* Call upstream_stop afterwards, unless this fails. */
MUST_CHECK bool upstream_start(const Strings *words, Upstream *server, Error *error);
/* Ends the server and its process group. True if the server ended with status 0. */
bool upstream_stop(Upstream *server);
