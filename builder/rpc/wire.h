/* What passes over a connection to an agent's socket: one request, then one reply. Each lasts until
 * its sender ends the stream. Each is a payload of texts (examiner/sandbox/channel.h) followed by
 * raw bytes: a request has its words and then its input, and a reply its status, `err` and then
 * `out`. */
#pragma once

#include "base/vec.h"
#include "builder/rpc/reply.h"

#define WIRE_LARGEST_REQUEST (16 * MIB)
enum { WIRE_MOST_WORDS = 256 };

Buf wire_request(Pool *pool, const Strings *words, const Buf *input);
/* The bytes come from the agent, and are not trusted. The words and the input point into them. */
MUST_CHECK bool wire_read_request(const Buf *bytes, Strings *words, Buf *input);
Buf wire_reply(Pool *pool, const Reply *reply);
MUST_CHECK bool wire_read_reply(const Buf *bytes, Reply *reply);
