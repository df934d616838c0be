/* The commands of an agent under `warrant build`. In the cell, rpc_forward sends a command over the
 * socket. Outside, rpc_check_request vets it again, since the agent can write to that socket too.
 */
#pragma once

#include "builder/rpc/server.h"
#include "cli/commands.h"

/* The RPC client that a command's options and the environment name. It touches no file. */
MUST_CHECK bool call_rpc_client(const Call *call, RpcClient *client, Error *error);
bool rpc_is_in_cell(void);
/* Whether this program runs in an agent's cell, and the command is to be answered outside. */
bool rpc_is_needed(const Call *call);
/* Has the command answered outside the cell, and takes that answer for the call's own. */
MUST_CHECK bool rpc_forward(Call *call, Error *error);
/* A hook's JSON, from standard input. */
MUST_CHECK bool rpc_read_input(Pool *pool, Buf *input, Error *error);

RequestCheck rpc_check_request;
/* False inside an agent's cell for a command that is refused there. */
bool rpc_offers(const Command *command);
