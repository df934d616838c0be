/* `warrant mcp --proxy`: relays between the client on our standard streams and another MCP server.
 * Each call of a tool must first pass `warrant hook pre-tool-use`. */
#pragma once

#include "builder/rpc/client.h"

/* `ended_well` is false if the server failed while the client still wanted it. */
MUST_CHECK bool mcp_relay(const RpcClient *client, const Strings *server, bool *ended_well,
                          Error *error);
