#include "builder/mcp/serve.h"

#include "builder/mcp/async_call.h"
#include "builder/mcp/message.h"
#include "builder/mcp/server.h"

#include <unistd.h>

typedef struct {
    Inflow in;
    Outflow out;
    Server *server;
    AsyncCall *async_call;
    bool is_heard;
} Serving;

/* Past this, a client that does not read is not read either. */
static bool has_room(const Serving *serving) {
    return serving->out.bytes.size < MIB;
}

static void start_next_call(Serving *serving) {
    while (!async_call_is_out(serving->async_call)) {
        SCOPED_POOL(local);
        Error error = {0};
        const Strings *words = server_next(serving->server);
        if (!words || async_call_start(serving->async_call, words, NULL, &error))
            return;
        const Reply reply = async_call_failure(local, &error);
        server_finish(serving->server, &reply);
    }
}

static bool await_and_move(Serving *serving, Error *error) {
    SCOPED_POOL(local);
    enum { INPUT, OUTPUT, ASYNC_CALL };
    /* The output is watched even when idle, for the news that its reader has gone. */
    struct pollfd watched[] = {
        [INPUT] = {has_room(serving) && !serving->in.has_ended ? STDIN_FILENO : -1, POLLIN, 0},
        [OUTPUT] = {STDOUT_FILENO, outflow_is_empty(&serving->out) ? 0 : POLLOUT, 0},
        [ASYNC_CALL] = {serving->async_call->child.ended, POLLIN, 0},
    };
    if (!stream_await(watched, LENGTH(watched), STREAM_FOREVER, error))
        return false;
    if (watched[INPUT].revents)
        inflow_read(&serving->in, STDIN_FILENO);
    if (watched[OUTPUT].revents)
        serving->is_heard =
            watched[OUTPUT].revents == POLLOUT && outflow_write(&serving->out, STDOUT_FILENO);
    if (watched[ASYNC_CALL].revents) {
        const Reply reply = async_call_finish(local, serving->async_call);
        server_finish(serving->server, &reply);
    }
    return true;
}

bool mcp_serve(const RpcClient *client, Error *error) {
    SCOPED_POOL(local);
    Serving serving = {.in = inflow_new(local, MESSAGE_LONGEST),
                       .out = {.bytes = buf_new(local)},
                       .async_call = async_call_new(local, client),
                       .is_heard = true};
    serving.server = server_new(local, &serving.out.bytes);
    while (serving.is_heard) {
        InflowLine line;
        while (has_room(&serving) && inflow_next(&serving.in, &line))
            server_take(serving.server, line);
        start_next_call(&serving);
        if (serving.in.has_ended && outflow_is_empty(&serving.out) &&
            !async_call_is_out(serving.async_call))
            break;
        if (!await_and_move(&serving, error))
            return false;
    }
    return true;
}
