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
    bool has_reader;
} ServerLoop;

/* We stop reading from a client that leaves too many answers unread, which bounds our memory. */
static bool has_room(const ServerLoop *loop) {
    return loop->out.bytes.size < MIB;
}

static void start_next_call(ServerLoop *loop) {
    while (!async_call_is_running(loop->async_call)) {
        SCOPED_POOL(local);
        Error error = {0};
        const Strings *words = server_next(loop->server);
        if (!words)
            return;
        if (async_call_start(loop->async_call, words, NULL, &error))
            return;
        const Reply reply = async_call_failure(local, &error);
        server_finish(loop->server, &reply);
    }
}

static bool wait_and_handle(ServerLoop *loop, Error *error) {
    SCOPED_POOL(local);
    enum { INPUT, OUTPUT, ASYNC_CALL };
    const bool wants_input = has_room(loop) && !loop->in.has_ended;
    /* The output is polled even with nothing to write, since poll then still reports that its
     * reader has gone. */
    struct pollfd watched[] = {
        [INPUT] = {.fd = wants_input ? STDIN_FILENO : -1, .events = POLLIN},
        [OUTPUT] = {.fd = STDOUT_FILENO, .events = outflow_is_empty(&loop->out) ? 0 : POLLOUT},
        [ASYNC_CALL] = {.fd = loop->async_call->child.ended, .events = POLLIN},
    };
    if (!stream_await(watched, LENGTH(watched), STREAM_FOREVER, error))
        return false;

    if (watched[INPUT].revents)
        inflow_read(&loop->in, STDIN_FILENO);
    if (watched[OUTPUT].revents == POLLOUT)
        loop->has_reader = outflow_write(&loop->out, STDOUT_FILENO);
    else if (watched[OUTPUT].revents)
        loop->has_reader = false;
    if (watched[ASYNC_CALL].revents) {
        const Reply reply = async_call_finish(local, loop->async_call);
        server_finish(loop->server, &reply);
    }
    return true;
}

static bool has_answered_all(const ServerLoop *loop) {
    return loop->in.has_ended && outflow_is_empty(&loop->out) &&
           !async_call_is_running(loop->async_call);
}

bool mcp_serve(const RpcClient *client, Error *error) {
    SCOPED_POOL(local);
    ServerLoop loop = {.in = inflow_new(local, MESSAGE_LONGEST),
                       .out = {.bytes = buf_new(local)},
                       .async_call = async_call_new(local, client),
                       .has_reader = true};
    loop.server = server_new(local, &loop.out.bytes);
    while (loop.has_reader) {
        InflowLine line;
        while (has_room(&loop) && inflow_next(&loop.in, &line))
            server_take(loop.server, line);
        start_next_call(&loop);
        if (has_answered_all(&loop))
            break;
        if (!wait_and_handle(&loop, error))
            return false;
    }
    return true;
}
