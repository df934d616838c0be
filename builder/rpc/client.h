/* Where a builder's requests go: over the socket inside `warrant build`, else to this program
 * itself. Either way they are answered for the builder audience. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

typedef struct {
    const char *socket; /* or NULL */
    Strings delivers;   /* the pending promises that each verify, gate and quote demands */
    /* Without one, what the principal has fixed. Each may be NULL. */
    const char *workspace;
    const char *change;
    const char *builder;
    const char *run; /* the entry of a `warrant build` */
} RpcClient;

typedef struct {
    int status;
    Buf out;
    Buf err;
} Reply;

/* `words` are a command and its options, without --audience. `input` may be NULL. Fails only if
 * there is no reply at all. Any thread may call it. */
MUST_CHECK bool rpc_call(Pool *pool, const RpcClient *client, const Strings *words,
                         const Buf *input, Reply *reply, Error *error);
/* Makes an error of what a reply says on standard error. Always false. */
bool rpc_client_complain(const Reply *reply, Error *error);
