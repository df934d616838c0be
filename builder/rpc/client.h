/* Sends a builder's requests. Inside `warrant build` they go over the agent's socket. Elsewhere
 * this program runs itself to answer them. Either way the answer shows only what a builder
 * may see. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "builder/rpc/reply.h"

typedef struct {
    const char *socket; /* or NULL */
    Strings delivers;   /* the pending promises that each verify, gate and quote demands */
    /* Options that the principal has fixed, used only without a socket. Each may be NULL. */
    const char *workspace;
    const char *change;
    const char *builder;
    const char *run; /* the entry of a `warrant build` */
} RpcClient;

/* `words` are a command and its options, without --audience. `input` may be NULL. Fails only if
 * there is no reply at all. Any thread may call it. */
MUST_CHECK bool rpc_call(Pool *pool, const RpcClient *client, const Strings *words,
                         const Buf *input, Reply *reply, Error *error);
/* Makes an error of what a reply says on standard error. Always false. */
bool rpc_client_complain(const Reply *reply, Error *error);
