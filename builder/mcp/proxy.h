/* `warrant mcp --proxy`: another server behind standard input and output, with each call of a tool
 * put to `warrant hook pre-tool-use` first. */
#pragma once

#include "builder/rpc/client.h"

/* `ended_well` is false if the server failed while the client still wanted it. */
MUST_CHECK bool mcp_relay(const RpcClient *client, const Strings *server, bool *ended_well,
                          Error *error);
