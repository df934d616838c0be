/* The outer end of an agent's socket. Each request that passes is answered by a process of its own,
 * which runs to its end whatever becomes of the connection. */
#pragma once

#include "builder/rpc/client.h"

/* Turns an agent's words into those that may be run, or fails with an error that it may read. */
typedef bool RequestCheck(Pool *pool, const Strings *words, Strings *checked, Error *error);

/* Serves on threads of its own, and closes `listener`. The pool waits for the answers under way. */
MUST_CHECK bool rpc_server_open(Pool *pool, int listener, const RpcClient *client,
                                RequestCheck *check_request, Error *error);
