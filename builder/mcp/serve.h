/* `warrant mcp`: the server on standard input and output. */
#pragma once

#include "builder/rpc/client.h"

/* Returns once the input has ended and all of it is answered, or nobody reads the output. */
MUST_CHECK bool mcp_serve(const RpcClient *client, Error *error);
