/* What the proxy does with a client's line, with no I/O.
 *
 * A server's decoder may differ from ours, so it never gets the client's bytes. It gets the value
 * that was judged, written afresh, and nothing that a lenient decoder could read in another way. */
#pragma once

#include "builder/mcp/stream.h"
#include "builder/rpc/client.h"

typedef struct {
    /* Given the hook's input. Only status 0 allows the call. */
    Reply (*judge)(void *context, Pool *pool, const Buf *input);
    void *context;
    const char *session;
    Buf *to_server;
    Buf *to_client;
} RequestFilter;

void request_filter_take(const RequestFilter *screen, InflowLine line);
