/* Each direction is read only when what it last gave has been passed on. That bounds memory, and
 * neither direction ever waits for the other. */
#include "builder/mcp/proxy.h"

#include "builder/mcp/async_call.h"
#include "builder/mcp/message.h"
#include "builder/mcp/request_filter.h"
#include "builder/mcp/upstream.h"

#include <sys/random.h>
#include <unistd.h>

/* How long a server may be silent once its input has ended. */
enum { PATIENCE_MILLISECONDS = 5000, LONGEST_FROM_SERVER = 64 * 1024 * 1024 };

typedef struct {
    Upstream server;
    RequestFilter screen;
    Inflow from_client;
    Inflow from_server;
    Outflow to_client;
    Outflow to_server;
    size_t own_bytes; /* of our own answers, since `to_client` was last empty */
    bool server_has_exited;
    bool is_dismissed; /* the client has gone, or has been done for a while */
} Relay;

static Reply judge_at_rpc_client(void *context, Pool *pool, const Buf *input) {
    AsyncCall *async_call = context;
    const Strings words = strings_split(pool, "hook pre-tool-use", ' ');
    Error error = {0};
    if (!async_call_start(async_call, &words, input, &error))
        return async_call_failure(pool, &error);
    struct pollfd watched = {async_call->child.ended, POLLIN, 0};
    while (!watched.revents) {
        if (!stream_await(&watched, 1, STREAM_FOREVER, &error)) {
            child_reap(&async_call->child);
            return async_call_failure(pool, &error);
        }
    }
    return async_call_finish(pool, async_call);
}

static bool wants_client(const Relay *relay) {
    return relay->server.input >= 0 && outflow_is_empty(&relay->to_server) &&
           relay->own_bytes < MIB;
}

/* One line only, so that a call goes on its way before the next is judged. False if none came. */
static bool take_from_client(Relay *relay) {
    const size_t before = relay->to_client.bytes.size;
    InflowLine line;
    if (!wants_client(relay))
        return false;
    if (!inflow_next(&relay->from_client, &line)) {
        if (relay->from_client.has_ended)
            fd_close(&relay->server.input);
        return false;
    }
    request_filter_take(&relay->screen, line);
    relay->own_bytes += relay->to_client.bytes.size - before;
    return true;
}

/* Whole lines, so that our own answers never land inside one. */
static void take_from_server(Relay *relay) {
    Buf *out = &relay->to_client.bytes;
    InflowLine line;
    while (inflow_next(&relay->from_server, &line)) {
        if (line.bytes) {
            buf_add(out, line.bytes, line.size);
            buf_puts(out, "\n");
        } else {
            message_write(out, message_error(NULL, RPC_INTERNAL,
                                             "the server wrote a line past the limit of 64 MiB"));
        }
    }
}

/* What a server left in its pipe is there already; its children may hold that open for ever. */
static int patience_with_server(const Relay *relay) {
    if (!outflow_is_empty(&relay->to_client))
        return STREAM_FOREVER;
    if (relay->server_has_exited)
        return 0;
    return relay->server.input < 0 ? PATIENCE_MILLISECONDS : STREAM_FOREVER;
}

enum { CLIENT_IN, CLIENT_OUT, SERVER_IN, SERVER_OUT, SERVER_END, WATCHED };

static void move(Relay *relay, const struct pollfd watched[static WATCHED]) {
    if (watched[CLIENT_IN].revents)
        inflow_read(&relay->from_client, STDIN_FILENO);
    if (watched[CLIENT_OUT].revents)
        relay->is_dismissed = watched[CLIENT_OUT].revents != POLLOUT ||
                              !outflow_write(&relay->to_client, STDOUT_FILENO);
    if (outflow_is_empty(&relay->to_client))
        relay->own_bytes = 0;
    if (watched[SERVER_IN].revents && !outflow_write(&relay->to_server, relay->server.input))
        fd_close(&relay->server.input);
    if (watched[SERVER_OUT].revents)
        inflow_read(&relay->from_server, relay->server.output);
    else if (watched[SERVER_OUT].fd >= 0 && relay->server_has_exited)
        relay->from_server.has_ended = true;
    if (watched[SERVER_END].revents) {
        relay->server_has_exited = true;
        fd_close(&relay->server.input);
    }
    /* A server that can no longer answer is given no more calls. */
    if (relay->from_server.has_ended)
        fd_close(&relay->server.input);
    take_from_server(relay);
}

static bool turn(Relay *relay, Error *error) {
    const bool took = take_from_client(relay);
    const bool is_drained = outflow_is_empty(&relay->to_client);
    const int deadline = took ? 0 : patience_with_server(relay);
    const Upstream *server = &relay->server;
    struct pollfd watched[WATCHED] = {
        [CLIENT_IN] = {!took && wants_client(relay) ? STDIN_FILENO : -1, POLLIN, 0},
        [CLIENT_OUT] = {STDOUT_FILENO, is_drained ? 0 : POLLOUT, 0},
        [SERVER_IN] = {outflow_is_empty(&relay->to_server) ? -1 : server->input, POLLOUT, 0},
        [SERVER_OUT] = {is_drained && !relay->from_server.has_ended ? server->output : -1, POLLIN,
                        0},
        [SERVER_END] = {relay->server_has_exited ? -1 : server->child.ended, POLLIN, 0},
    };
    if (!stream_await(watched, WATCHED, deadline, error))
        return false;
    move(relay, watched);
    if (deadline > 0 && !watched[SERVER_OUT].revents && !watched[SERVER_END].revents)
        relay->is_dismissed = true;
    return true;
}

static bool is_over(const Relay *relay) {
    return relay->is_dismissed || (relay->server_has_exited && relay->from_server.has_ended &&
                                   outflow_is_empty(&relay->to_client));
}

bool mcp_relay(const RpcClient *client, const Strings *server, bool *ended_well, Error *error) {
    SCOPED_POOL(local);
    unsigned char nonce[16];
    Relay relay = {.from_client = inflow_new(local, MESSAGE_LONGEST),
                   .from_server = inflow_new(local, LONGEST_FROM_SERVER),
                   .to_client = {.bytes = buf_new(local)},
                   .to_server = {.bytes = buf_new(local)}};
    if (getrandom(nonce, sizeof nonce, 0) != sizeof nonce)
        return FAIL_ERRNO(error, "cannot get random bytes");
    relay.screen = (RequestFilter){judge_at_rpc_client, async_call_new(local, client),
                                   digest_spell(local, nonce, sizeof nonce), &relay.to_server.bytes,
                                   &relay.to_client.bytes};
    if (!upstream_start(server, &relay.server, error))
        return false;
    bool goes_on = true;
    while (goes_on && !is_over(&relay))
        goes_on = turn(&relay, error);
    *ended_well =
        upstream_stop(&relay.server) || (!relay.server_has_exited && !relay.from_server.has_ended);
    return goes_on;
}
