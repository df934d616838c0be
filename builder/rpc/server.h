/* Answers the requests on an agent's socket, from outside its cell. Each request that passes the
 * check is run as a process of its own, which runs to its end even if the agent hangs up. */
#pragma once

#include "builder/rpc/client.h"

/* Turns an agent's words into those that may be run, or fails with an error that the agent may
 * read. */
typedef bool RequestCheck(Pool *pool, const Strings *words, Strings *checked, Error *error);

/* Serves on threads of its own, and closes `listener`. When the pool ends, it waits for the answers
 * that are under way. */
MUST_CHECK bool rpc_server_open(Pool *pool, int listener, const RpcClient *client,
                                RequestCheck *check_request, Error *error);
