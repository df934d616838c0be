/* The server's side of MCP, with no I/O. Lines go in and answers come out; calls of tools wait in
 * a queue, for the caller to take them to the RPC client one at a time.
 *
 * Give each line to server_take. Run the command that server_next gives, and pass its reply to
 * server_finish. */
#pragma once

#include "builder/mcp/stream.h"
#include "builder/rpc/client.h"

enum { SERVER_MOST_CALLS = 16 };

typedef struct Server Server;

/* Answers are added to `answers`, a line each. */
Server *server_new(Pool *pool, Buf *answers);
void server_take(Server *server, InflowLine line);
/* The words of the call whose turn it is, or NULL. Call server_finish before asking again. */
const Strings *server_next(Server *server);
void server_finish(Server *server, const Reply *reply);
