/* `warrant mcp --proxy`, which the extra "contracts" provides. It is linked into warrant, since it
 * also runs inside an agent's cell, where the extras' programs are absent. */
#pragma once

#include "builder/rpc/client.h"

typedef struct McpProxy {
    /* Relays between the client on our standard streams and another MCP server. `ended_well` is
     * false if the server failed while the client still wanted it. */
    bool (*relay)(const RpcClient *client, const Strings *server, bool *ended_well, Error *error);
} McpProxy;
