/* What passes over an agent's socket: one request, to the end of its stream, then one reply. */
#pragma once

#include "builder/rpc/client.h"

#define WIRE_LARGEST_REQUEST (16 * MIB)
enum { WIRE_MOST_WORDS = 256 };

Buf wire_request(Pool *pool, const Strings *words, const Buf *input);
/* The bytes are the agent's. The words and the input point into them. */
MUST_CHECK bool wire_read_request(const Buf *bytes, Strings *words, Buf *input);
Buf wire_reply(Pool *pool, const Reply *reply);
MUST_CHECK bool wire_read_reply(const Buf *bytes, Reply *reply);
