#include "builder/mcp/server.h"

#include "base/common_types.h"
#include "builder/mcp/message.h"
#include "builder/mcp/tools.h"

#include <string.h>

#define INSTRUCTIONS                                                                               \
    "Your work is judged by the promises that `brief` lists. Keep the promises themselves: "       \
    "hidden checks test them too. Call `verify` until none is unmet, and `ask` if one is unclear."

enum { CACHE_MILLISECONDS = 60 * 60 * 1000 };

typedef struct {
    Pool pool;
    json_t *id;
    json_t *batch; /* the answers so far of the batch that it came in, or NULL */
    const Revision *revision;
    const Tool *tool;
    Strings words;
    bool is_cancelled;
} Queued;

struct Server {
    Buf *answers;
    const Revision *agreed; /* by initialize, or NULL */
    Queued calls[SERVER_MOST_CALLS];
    size_t count;
};

typedef struct {
    Server *server;
    Message message;
    json_t *batch;
    const Revision *revision;
} Asked;

static void release_calls(void *thing) {
    Server *server = thing;
    for (size_t i = 0; i < server->count; i++)
        pool_release(&server->calls[i].pool);
}

Server *server_new(Pool *pool, Buf *answers) {
    Server *server = POOL_NEW(pool, Server);
    server->answers = answers;
    pool_defer(pool, release_calls, server);
    return server;
}

static json_t *identity(void) {
    return json_build("{ss ss}", "name", "warrant", "version", WARRANT_VERSION);
}

static json_t *succeed(json_t *id, const Revision *revision, json_t *result) {
    if (revision->is_stateless) {
        json_put(result, "resultType", json_string("complete"));
        json_put(result, "_meta", json_build("{so}", MESSAGE_META "serverInfo", identity()));
    }
    return message_result(id, result);
}

/* For what depends on no project. */
static json_t *succeed_lastingly(const Asked *asked, json_t *result) {
    if (asked->revision->is_stateless) {
        json_put(result, "ttlMs", json_count(CACHE_MILLISECONDS));
        json_put(result, "cacheScope", json_string("public"));
    }
    return succeed(asked->message.id, asked->revision, result);
}

static json_t *refuse(const Asked *asked, RpcCode code, const char *text) {
    return message_error(asked->message.id, code, text);
}

static json_t *refuse_call(const Asked *asked, const char *text) {
    return succeed(asked->message.id, asked->revision,
                   message_tool_result(text, strlen(text), true));
}

static json_t *initialize(const Asked *asked) {
    const char *name = NULL;
    if (asked->batch)
        return refuse(asked, RPC_BAD_REQUEST, "initialize cannot be part of a batch");
    if (!json_get_text(asked->message.params, "protocolVersion", &name))
        return refuse(asked, RPC_BAD_PARAMS, "initialize needs a protocolVersion");
    asked->server->agreed = revision_agree(name);
    return message_result(asked->message.id,
                          json_build("{ss s{s{}} so ss}", "protocolVersion",
                                     asked->server->agreed->name, "capabilities", "tools",
                                     "serverInfo", identity(), "instructions", INSTRUCTIONS));
}

static json_t *discover(const Asked *asked) {
    return succeed_lastingly(asked,
                             json_build("{so s{s{}} ss}", "supportedVersions", revision_names(),
                                        "capabilities", "tools", "instructions", INSTRUCTIONS));
}

/* NULL once the call is in the queue. */
static json_t *enqueue(const Asked *asked, const Tool *tool, json_t *arguments) {
    Server *server = asked->server;
    Error error = {0};
    if (server->count == SERVER_MOST_CALLS)
        return refuse_call(asked, "too many calls are waiting; let them finish first");
    Queued *call = &server->calls[server->count];
    *call = (Queued){.revision = asked->revision, .tool = tool};
    if (!tool_words(&call->pool, tool, asked->revision, arguments, &call->words, &error)) {
        pool_release(&call->pool);
        return refuse_call(asked, error.text);
    }
    call->id = json_own(&call->pool, json_incref(asked->message.id));
    call->batch = json_own(&call->pool, json_incref(asked->batch));
    server->count++;
    return NULL;
}

static json_t *call_tool(const Asked *asked) {
    json_t *arguments = json_object_get(asked->message.params, "arguments");
    const char *name = NULL;
    const Tool *tool = json_get_text(asked->message.params, "name", &name) ? tool_find(name) : NULL;
    if (!tool)
        return refuse(asked, RPC_BAD_PARAMS, "there is no such tool; tools/list names them");
    if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
        return refuse(asked, RPC_BAD_PARAMS, "arguments must be an object");
    return enqueue(asked, tool, arguments);
}

/* The request's own, else the agreed one, which may be NULL. Gives NULL, or else the error. */
static json_t *choose_revision(Asked *asked) {
    json_t *named = message_meta(&asked->message, MESSAGE_META "protocolVersion");
    asked->revision = asked->server->agreed;
    if (!named)
        return NULL;
    if (!json_is_string(named))
        return refuse(asked, RPC_BAD_PARAMS, "the protocolVersion in _meta must be a string");
    asked->revision = revision_find(json_string_value(named));
    if (!asked->revision) {
        json_t *refusal = refuse(asked, RPC_NO_REVISION, "that revision of MCP is not spoken here");
        json_put(json_object_get(refusal, "error"), "data",
                 json_build("{so sO}", "supported", revision_names(), "requested", named));
        return refusal;
    }
    if (asked->revision->is_stateless &&
        !json_is_object(message_meta(&asked->message, MESSAGE_META "clientCapabilities")))
        return refuse(asked, RPC_BAD_PARAMS, "_meta needs " MESSAGE_META "clientCapabilities");
    return NULL;
}

static json_t *answer_request(Asked *asked) {
    const char *method = asked->message.method;
    if (same(method, "initialize"))
        return initialize(asked);
    json_t *refusal = choose_revision(asked);
    if (refusal)
        return refusal;
    const bool is_stateless = asked->revision && asked->revision->is_stateless;
    if (same(method, "ping") && !is_stateless)
        return message_result(asked->message.id, json_build("{}"));
    if (!asked->revision)
        return refuse(asked, RPC_BAD_PARAMS,
                      "send initialize first, or " MESSAGE_META "protocolVersion in _meta");
    if (same(method, "server/discover") && is_stateless)
        return discover(asked);
    if (same(method, "tools/list"))
        return succeed_lastingly(asked, json_build("{so}", "tools", tools_list(asked->revision)));
    if (same(method, "tools/call"))
        return call_tool(asked);
    return refuse(asked, RPC_NO_METHOD, "there is no such method");
}

static Queued *find_call(Server *server, const json_t *id) {
    for (size_t i = 0; i < server->count; i++)
        if (!server->calls[i].is_cancelled && json_equal(server->calls[i].id, id))
            return &server->calls[i];
    return NULL;
}

/* A call that has begun runs on unheard: its attempt counts, and cancelling must not be a way to
 * have many run at once. */
static void notice(Server *server, const Message *message) {
    Queued *call = find_call(server, json_object_get(message->params, "requestId"));
    if (call && same(message->method, "notifications/cancelled"))
        call->is_cancelled = true;
}

/* NULL if nothing is to be said, now or ever. */
static json_t *answer(Server *server, json_t *value, json_t *batch) {
    Asked asked = {.server = server, .batch = batch};
    json_t *refusal = message_read(value, &asked.message);
    if (refusal || !asked.message.method)
        return refusal;
    if (!asked.message.id) {
        notice(server, &asked.message);
        return NULL;
    }
    if (find_call(server, asked.message.id))
        return refuse(&asked, RPC_BAD_REQUEST, "a call with this id has not been answered yet");
    return answer_request(&asked);
}

static void deliver(Server *server, json_t *said, json_t *batch) {
    if (said && batch)
        json_push(batch, said);
    else if (said)
        message_write(server->answers, said);
}

static void close_batch_if_done(Server *server, json_t *batch) {
    for (size_t i = 0; i < server->count; i++)
        if (server->calls[i].batch == batch)
            return;
    if (json_array_size(batch) > 0)
        message_write(server->answers, json_incref(batch));
}

static void take_batch(Server *server, const json_t *messages) {
    SCOPED_POOL(local);
    json_t *batch = json_own(local, json_build("[]"));
    for (size_t i = 0; i < json_array_size(messages); i++)
        deliver(server, answer(server, json_array_get(messages, i), batch), batch);
    close_batch_if_done(server, batch);
}

void server_take(Server *server, InflowLine line) {
    SCOPED_POOL(local);
    json_t *value = message_parse(local, line, server->answers);
    if (!value)
        return;
    if (!json_is_array(value))
        deliver(server, answer(server, value, NULL), NULL);
    else if (server->agreed && server->agreed->has_batches)
        take_batch(server, value);
    else
        deliver(server, message_error(NULL, RPC_BAD_REQUEST, "this revision has no batches"), NULL);
}

static void dequeue(Server *server) {
    Queued first = server->calls[0];
    server->count--;
    memmove(server->calls, server->calls + 1, server->count * sizeof first);
    close_batch_if_done(server, first.batch);
    pool_release(&first.pool);
}

const Strings *server_next(Server *server) {
    while (server->count > 0 && server->calls[0].is_cancelled)
        dequeue(server);
    return server->count > 0 ? &server->calls[0].words : NULL;
}

void server_finish(Server *server, const Reply *reply) {
    const Queued *call = &server->calls[0];
    if (!call->is_cancelled)
        deliver(server,
                succeed(call->id, call->revision, tool_result(call->tool, call->revision, reply)),
                call->batch);
    dequeue(server);
}
