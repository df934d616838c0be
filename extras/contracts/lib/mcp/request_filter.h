/* Decides, for each line from the proxy's client, what goes on to the server and what is answered
 * at once. It does no I/O.
 *
 * A server's decoder may differ from ours, so the server never gets the client's bytes. It gets the
 * value that was judged, written afresh, and nothing that a lenient decoder could read in another
 * way. */
#pragma once

#include "builder/mcp/stream.h"
#include "builder/rpc/client.h"

typedef struct {
    /* Judges a call of a tool, given the input for `warrant hook pre-tool-use`. Only status 0
     * allows the call. */
    Reply (*judge)(void *context, Pool *pool, const Buf *input);
    void *context;
    const char *session;
    Buf *to_server;
    Buf *to_client;
} RequestFilter;

void request_filter_take(const RequestFilter *filter, InflowLine line);
