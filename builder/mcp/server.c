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
    json_t *batch; /* the answers so far to the batch that the call came in, or NULL */
    const Revision *revision;
    const Tool *tool;
    Strings words;
    bool is_cancelled;
} QueuedCall;

struct Server {
    Buf *answers;
    const Revision *agreed; /* by initialize, or NULL */
    QueuedCall calls[SERVER_MOST_CALLS];
    size_t count;
};

typedef struct {
    Server *server;
    Message message;
    json_t *batch;
    const Revision *revision;
} Request;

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

static json_t *server_info(void) {
    return json_build("{ss ss}", "name", "warrant", "version", WARRANT_VERSION);
}

static json_t *succeed(json_t *id, const Revision *revision, json_t *result) {
    if (revision->is_stateless) {
        json_put(result, "resultType", json_string("complete"));
        json_put(result, "_meta", json_build("{so}", MESSAGE_META "serverInfo", server_info()));
    }
    return message_result(id, result);
}

/* For a result that is the same in every project, so that any client may cache it. */
static json_t *succeed_cacheably(const Request *request, json_t *result) {
    if (request->revision->is_stateless) {
        json_put(result, "ttlMs", json_count(CACHE_MILLISECONDS));
        json_put(result, "cacheScope", json_string("public"));
    }
    return succeed(request->message.id, request->revision, result);
}

static json_t *refuse(const Request *request, RpcCode code, const char *text) {
    return message_error(request->message.id, code, text);
}

static json_t *refuse_call(const Request *request, const char *text) {
    return succeed(request->message.id, request->revision,
                   message_tool_result(text, strlen(text), true));
}

static json_t *initialize(const Request *request) {
    const char *name = NULL;
    if (request->batch)
        return refuse(request, RPC_BAD_REQUEST, "initialize cannot be part of a batch");
    if (!json_get_text(request->message.params, "protocolVersion", &name))
        return refuse(request, RPC_BAD_PARAMS, "initialize needs a protocolVersion");
    request->server->agreed = revision_agree(name);
    return message_result(request->message.id,
                          json_build("{ss s{s{}} so ss}", "protocolVersion",
                                     request->server->agreed->name, "capabilities", "tools",
                                     "serverInfo", server_info(), "instructions", INSTRUCTIONS));
}

static json_t *discover(const Request *request) {
    return succeed_cacheably(request,
                             json_build("{so s{s{}} ss}", "supportedVersions", revision_names(),
                                        "capabilities", "tools", "instructions", INSTRUCTIONS));
}

/* Returns NULL if the call is now in the queue, else the answer that refuses it. */
static json_t *enqueue(const Request *request, const Tool *tool, json_t *arguments) {
    Server *server = request->server;
    Error error = {0};
    if (server->count == SERVER_MOST_CALLS)
        return refuse_call(request, "too many calls are waiting; let them finish first");
    QueuedCall *call = &server->calls[server->count];
    *call = (QueuedCall){.revision = request->revision, .tool = tool};
    if (!tool_words(&call->pool, tool, request->revision, arguments, &call->words, &error)) {
        pool_release(&call->pool);
        return refuse_call(request, error.text);
    }
    call->id = json_own(&call->pool, json_incref(request->message.id));
    call->batch = json_own(&call->pool, json_incref(request->batch));
    server->count++;
    return NULL;
}

static json_t *call_tool(const Request *request) {
    json_t *arguments = json_object_get(request->message.params, "arguments");
    const char *name = NULL;
    const Tool *tool = NULL;
    if (json_get_text(request->message.params, "name", &name))
        tool = tool_find(name);
    if (!tool)
        return refuse(request, RPC_BAD_PARAMS, "there is no such tool; tools/list names them");
    if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
        return refuse(request, RPC_BAD_PARAMS, "arguments must be an object");
    return enqueue(request, tool, arguments);
}

/* Sets the request's revision: the one that it names, or else the agreed one, which may be NULL.
 * Returns NULL, or the error that answers the request. */
static json_t *choose_revision(Request *request) {
    json_t *named = message_meta(&request->message, MESSAGE_META "protocolVersion");
    request->revision = request->server->agreed;
    if (!named)
        return NULL;
    if (!json_is_string(named))
        return refuse(request, RPC_BAD_PARAMS, "the protocolVersion in _meta must be a string");
    request->revision = revision_find(json_string_value(named));
    if (!request->revision) {
        json_t *refusal =
            refuse(request, RPC_NO_REVISION, "that revision of MCP is not spoken here");
        json_put(json_object_get(refusal, "error"), "data",
                 json_build("{so sO}", "supported", revision_names(), "requested", named));
        return refusal;
    }

    const json_t *capabilities = message_meta(&request->message, MESSAGE_META "clientCapabilities");
    if (request->revision->is_stateless && !json_is_object(capabilities))
        return refuse(request, RPC_BAD_PARAMS, "_meta needs " MESSAGE_META "clientCapabilities");
    return NULL;
}

static json_t *answer_request(Request *request) {
    const char *method = request->message.method;
    if (same(method, "initialize"))
        return initialize(request);
    json_t *refusal = choose_revision(request);
    if (refusal)
        return refusal;

    const bool is_stateless = request->revision && request->revision->is_stateless;
    if (same(method, "ping") && !is_stateless)
        return message_result(request->message.id, json_build("{}"));
    if (!request->revision)
        return refuse(request, RPC_BAD_PARAMS,
                      "send initialize first, or " MESSAGE_META "protocolVersion in _meta");
    if (same(method, "server/discover") && is_stateless)
        return discover(request);
    if (same(method, "tools/list"))
        return succeed_cacheably(request,
                                 json_build("{so}", "tools", tools_list(request->revision)));
    if (same(method, "tools/call"))
        return call_tool(request);
    return refuse(request, RPC_NO_METHOD, "there is no such method");
}

static QueuedCall *find_call(Server *server, const json_t *id) {
    for (size_t i = 0; i < server->count; i++)
        if (!server->calls[i].is_cancelled && json_equal(server->calls[i].id, id))
            return &server->calls[i];
    return NULL;
}

/* A cancelled call that has begun still runs to its end, and only its answer is dropped. Its
 * attempt must count, and cancelling must not be a way to have many calls run at once. */
static void take_notification(Server *server, const Message *message) {
    QueuedCall *call = find_call(server, json_object_get(message->params, "requestId"));
    if (call && same(message->method, "notifications/cancelled"))
        call->is_cancelled = true;
}

/* Returns NULL if the message needs no answer, or is a call that will be answered later. */
static json_t *answer(Server *server, json_t *value, json_t *batch) {
    Request request = {.server = server, .batch = batch};
    json_t *refusal = message_read(value, &request.message);
    if (refusal)
        return refusal;
    if (!request.message.method)
        return NULL; /* a response, though we send no requests */
    if (!request.message.id) {
        take_notification(server, &request.message);
        return NULL;
    }
    if (find_call(server, request.message.id))
        return refuse(&request, RPC_BAD_REQUEST, "a call with this id has not been answered yet");
    return answer_request(&request);
}

static void deliver(Server *server, json_t *response, json_t *batch) {
    if (!response)
        return;
    if (batch)
        json_push(batch, response);
    else
        message_write(server->answers, response);
}

/* A batch is answered in one line, once none of its calls is left in the queue. */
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
    QueuedCall first = server->calls[0];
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
    const QueuedCall *call = &server->calls[0];
    if (!call->is_cancelled) {
        json_t *result = tool_result(call->tool, call->revision, reply);
        deliver(server, succeed(call->id, call->revision, result), call->batch);
    }
    dequeue(server);
}
