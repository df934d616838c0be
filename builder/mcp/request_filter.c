#include "builder/mcp/request_filter.h"

#include "base/text.h"
#include "builder/mcp/message.h"

#include <string.h>

#define CALL "tools/call"

/* As decoders that ignore case compare names: four letters outside ASCII fold into it. */
static const char *fold(Pool *pool, const char *name) {
    Buf folded = buf_new(pool);
    for (size_t left = strlen(name); left > 0;) {
        uint32_t letter = 0;
        const size_t size = text_decode(name, left, &letter);
        if (size == 0)
            die("JSON was read that is not UTF-8");
        letter = letter == 0x17f                      ? 's'
                 : letter == 0x212a                   ? 'k'
                 : letter == 0x130 || letter == 0x131 ? 'i'
                 : letter >= 'A' && letter <= 'Z'     ? letter - 'A' + 'a'
                                                      : letter;
        if (letter < 0x80)
            buf_add(&folded, &(char){(char)letter}, 1);
        else
            buf_add(&folded, name, size);
        name += size;
        left -= size;
    }
    return folded.data;
}

/* A server might fold, trim or normalise a method's name. */
static bool could_pass_for_call(const char *method) {
    SCOPED_POOL(local);
    Buf letters = buf_new(local);
    for (const char *at = method; *at; at++)
        if ((unsigned char)*at <= ' ' || (unsigned char)*at > '~')
            return true;
    for (const char *at = fold(local, method); *at; at++)
        if (*at >= 'a' && *at <= 'z')
            buf_add(&letters, at, 1);
    return same(letters.data, "toolscall");
}

static bool has_twin_keys(json_t *object) {
    SCOPED_POOL(local);
    json_t *seen = json_own(local, json_build("{}"));
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        json_put(seen, fold(local, json_object_iter_key(at)), json_null());
    return json_object_size(seen) != json_object_size(object);
}

static const char *flaw_of_call(json_t *params) {
    static const char *const MEMBERS[] = {"name",           "arguments",    "_meta", "task",
                                          "inputResponses", "requestState", NULL};
    json_t *arguments = json_object_get(params, "arguments");
    if (!json_is_string(json_object_get(params, "name")))
        return "the tool's name must be a string";
    if (message_stray_key(params, MEMBERS))
        return "params has a member that MCP does not give a call";
    if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
        return "arguments must be an object";
    return has_twin_keys(arguments) ? "two arguments differ only in case" : NULL;
}

static json_t *denial(const Message *call, const Reply *reply) {
    static const char SILENT[] = "warrant: the call was not allowed";
    json_t *result = reply->err.size > 0
                         ? message_tool_result(reply->err.data, reply->err.size, true)
                         : message_tool_result(SILENT, strlen(SILENT), true);
    if (message_meta(call, MESSAGE_META "protocolVersion"))
        json_put(result, "resultType", json_string("complete"));
    return message_result(call->id, result);
}

/* NULL if it is allowed, else the answer. */
static json_t *judge_call(const RequestFilter *screen, const Message *call) {
    SCOPED_POOL(local);
    json_t *arguments = json_object_get(call->params, "arguments");
    Buf input = buf_new(local);
    const char *flaw = flaw_of_call(call->params);
    if (flaw)
        return message_error(call->id, RPC_BAD_PARAMS, flaw);
    message_write(&input,
                  json_build("{ss ss sO so}", "hook_event_name", "McpToolCall", "session_id",
                             screen->session, "tool_name", json_object_get(call->params, "name"),
                             "tool_input",
                             json_is_object(arguments) ? json_incref(arguments) : json_object()));
    const Reply reply = screen->judge(screen->context, local, &input);
    return reply.status == 0 ? NULL : denial(call, &reply);
}

static void sort(const RequestFilter *screen, json_t *value, json_t *passed, json_t *answers) {
    Message message;
    json_t *answer = message_read(value, &message);
    if (!answer && message.method && could_pass_for_call(message.method)) {
        /* No answer may be given without an id, so a denial could not be told. */
        if (!message.id)
            return;
        answer = same(message.method, CALL)
                     ? judge_call(screen, &message)
                     : message_error(message.id, RPC_NO_METHOD, "the method could pass for " CALL);
    }
    if (answer)
        json_push(answers, answer);
    else
        json_push(passed, json_incref(value));
}

static void send_on(Buf *out, json_t *messages, bool is_batch) {
    if (json_array_size(messages) > 0)
        message_write(out, json_incref(is_batch ? messages : json_array_get(messages, 0)));
}

void request_filter_take(const RequestFilter *screen, InflowLine line) {
    SCOPED_POOL(local);
    json_t *value = message_parse(local, line, screen->to_client);
    json_t *passed = json_own(local, json_build("[]"));
    json_t *answers = json_own(local, json_build("[]"));
    const bool is_batch = json_is_array(value);
    if (value && !is_batch)
        sort(screen, value, passed, answers);
    for (size_t i = 0; i < json_array_size(value); i++)
        sort(screen, json_array_get(value, i), passed, answers);
    send_on(screen->to_server, passed, is_batch);
    send_on(screen->to_client, answers, is_batch);
}
