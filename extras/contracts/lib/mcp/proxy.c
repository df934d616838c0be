/* Each direction is read only when what it last gave has been passed on. That bounds memory, and
 * neither direction ever waits for the other. */
#include "extras/contracts/lib/mcp/proxy.h"

#include "builder/mcp/async_call.h"
#include "builder/mcp/message.h"
#include "extras/contracts/lib/mcp/request_filter.h"
#include "extras/contracts/lib/mcp/upstream.h"

#include <sys/random.h>
#include <unistd.h>

enum {
    SILENCE_MILLISECONDS = 5000, /* how long a server may be silent once its input has ended */
    LONGEST_FROM_SERVER = 64 * 1024 * 1024,
};

typedef struct {
    Upstream server;
    RequestFilter filter;
    Inflow from_client;
    Inflow from_server;
    Outflow to_client;
    Outflow to_server;
    size_t unsent_refusal_bytes; /* of our own answers, since `to_client` was last empty */
    bool server_has_exited;
    bool must_stop; /* the client has gone, or the server has been silent too long */
} Relay;

static Reply judge_by_hook(void *context, Pool *pool, const Buf *input) {
    AsyncCall *async_call = context;
    const Strings words = strings_split(pool, "hook pre-tool-use", ' ');
    Error error = {0};
    if (!async_call_start(async_call, &words, input, &error))
        return async_call_failure(pool, &error);
    struct pollfd watched = {.fd = async_call->child.ended, .events = POLLIN};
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
           relay->unsent_refusal_bytes < MIB;
}

/* Takes only one line, so that a call is sent on before the next is judged. False if it
 * took none. */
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
    request_filter_take(&relay->filter, line);
    relay->unsent_refusal_bytes += relay->to_client.bytes.size - before;
    return true;
}

/* Passes on only whole lines, so that our own answers never land in the middle of the server's. */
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

static int timeout_for_server(const Relay *relay) {
    if (!outflow_is_empty(&relay->to_client))
        return STREAM_FOREVER;
    /* All that the server wrote is in the pipe already, and its children may keep the pipe open for
     * ever. */
    if (relay->server_has_exited)
        return 0;
    return relay->server.input < 0 ? SILENCE_MILLISECONDS : STREAM_FOREVER;
}

enum { CLIENT_IN, CLIENT_OUT, SERVER_IN, SERVER_OUT, SERVER_END, WATCHED };

static void handle_client(Relay *relay, const struct pollfd watched[static WATCHED]) {
    if (watched[CLIENT_IN].revents)
        inflow_read(&relay->from_client, STDIN_FILENO);

    if (watched[CLIENT_OUT].revents == POLLOUT)
        relay->must_stop = !outflow_write(&relay->to_client, STDOUT_FILENO);
    else if (watched[CLIENT_OUT].revents)
        relay->must_stop = true;
    if (outflow_is_empty(&relay->to_client))
        relay->unsent_refusal_bytes = 0;
}

static void handle_server(Relay *relay, const struct pollfd watched[static WATCHED]) {
    if (watched[SERVER_IN].revents && !outflow_write(&relay->to_server, relay->server.input))
        fd_close(&relay->server.input);

    /* An empty pipe counts as the end only if the server had exited before this poll. */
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

/* An entry for `poll`, which ignores it unless it is wanted. */
static struct pollfd watch_if(bool is_wanted, int fd, short events) {
    return (struct pollfd){.fd = is_wanted ? fd : -1, .events = events};
}

static bool relay_once(Relay *relay, Error *error) {
    const Upstream *server = &relay->server;
    const bool took_line = take_from_client(relay);
    const bool is_drained = outflow_is_empty(&relay->to_client);
    /* After one line there may be another that has been read already, so we must not wait. */
    const int timeout = took_line ? 0 : timeout_for_server(relay);
    struct pollfd watched[WATCHED] = {
        [CLIENT_IN] = watch_if(!took_line && wants_client(relay), STDIN_FILENO, POLLIN),
        /* With no events asked for, poll still reports that the client has gone. */
        [CLIENT_OUT] = {.fd = STDOUT_FILENO, .events = is_drained ? 0 : POLLOUT},
        [SERVER_IN] = watch_if(!outflow_is_empty(&relay->to_server), server->input, POLLOUT),
        [SERVER_OUT] =
            watch_if(is_drained && !relay->from_server.has_ended, server->output, POLLIN),
        [SERVER_END] = watch_if(!relay->server_has_exited, server->child.ended, POLLIN),
    };
    if (!stream_await(watched, WATCHED, timeout, error))
        return false;

    handle_client(relay, watched);
    handle_server(relay, watched);
    const bool was_silent = !watched[SERVER_OUT].revents && !watched[SERVER_END].revents;
    if (timeout > 0 && was_silent)
        relay->must_stop = true;
    return true;
}

static bool is_over(const Relay *relay) {
    const bool is_server_done = relay->server_has_exited && relay->from_server.has_ended;
    return relay->must_stop || (is_server_done && outflow_is_empty(&relay->to_client));
}

static bool relay_until_over(Relay *relay, Error *error) {
    while (!is_over(relay))
        if (!relay_once(relay, error))
            return false;
    return true;
}

static bool mcp_relay(const RpcClient *client, const Strings *server, bool *ended_well,
                      Error *error) {
    SCOPED_POOL(local);
    unsigned char nonce[16];
    if (getrandom(nonce, sizeof nonce, 0) != sizeof nonce)
        return FAIL_ERRNO(error, "cannot get random bytes");

    Relay relay = {.from_client = inflow_new(local, MESSAGE_LONGEST),
                   .from_server = inflow_new(local, LONGEST_FROM_SERVER),
                   .to_client = {.bytes = buf_new(local)},
                   .to_server = {.bytes = buf_new(local)}};
    relay.filter = (RequestFilter){
        .judge = judge_by_hook,
        .context = async_call_new(local, client),
        .session = digest_spell(local, nonce, sizeof nonce),
        .to_server = &relay.to_server.bytes,
        .to_client = &relay.to_client.bytes,
    };
    if (!upstream_start(server, &relay.server, error))
        return false;
    const bool is_relayed = relay_until_over(&relay, error);

    /* A server that we stop while it is still at work has not failed, whatever its status. */
    const bool was_at_work = !relay.server_has_exited && !relay.from_server.has_ended;
    const bool exited_cleanly = upstream_stop(&relay.server);
    *ended_well = exited_cleanly || was_at_work;
    return is_relayed;
}

const McpProxy MCP_PROXY = {.relay = mcp_relay};
