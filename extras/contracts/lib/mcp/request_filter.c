#include "extras/contracts/lib/mcp/request_filter.h"

#include "base/text.h"
#include "builder/mcp/message.h"

#include <string.h>

#define CALL "tools/call"

/* Besides the capitals, four letters outside ASCII can match an ASCII letter when case
 * is ignored. */
static uint32_t fold_letter(uint32_t letter) {
    enum { DOTTED_CAPITAL_I = 0x130, DOTLESS_I = 0x131, LONG_S = 0x17f, KELVIN_SIGN = 0x212a };
    if (letter == LONG_S)
        return 's';
    if (letter == KELVIN_SIGN)
        return 'k';
    if (letter == DOTTED_CAPITAL_I || letter == DOTLESS_I)
        return 'i';
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter;
}

/* A name as a decoder that ignores case would compare it. */
static const char *fold_case(Pool *pool, const char *name) {
    Buf folded = buf_new(pool);
    for (size_t left = strlen(name); left > 0;) {
        uint32_t letter = 0;
        const size_t size = text_decode(name, left, &letter);
        if (size == 0)
            die("JSON was read that is not UTF-8");
        letter = fold_letter(letter);
        if (letter < 0x80)
            buf_add(&folded, &(char){(char)letter}, 1);
        else
            buf_add(&folded, name, size);
        name += size;
        left -= size;
    }
    return folded.data;
}

/* A server might fold, trim or normalise a method's name. So any name that is not plain ASCII, or
 * that has the letters of "tools/call", might be run as a call. */
static bool could_pass_for_call(const char *method) {
    SCOPED_POOL(local);
    Buf letters = buf_new(local);
    for (const char *at = method; *at; at++)
        if ((unsigned char)*at <= ' ' || (unsigned char)*at > '~')
            return true;
    for (const char *at = fold_case(local, method); *at; at++)
        if (*at >= 'a' && *at <= 'z')
            buf_add(&letters, at, 1);
    return same(letters.data, "toolscall");
}

static bool has_keys_equal_but_for_case(json_t *object) {
    SCOPED_POOL(local);
    json_t *seen = json_own(local, json_build("{}"));
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        json_put(seen, fold_case(local, json_object_iter_key(at)), json_null());
    return json_object_size(seen) != json_object_size(object);
}

static const char *find_flaw_in_call(json_t *params) {
    static const char *const MEMBERS[] = {"name",           "arguments",    "_meta", "task",
                                          "inputResponses", "requestState", NULL};
    json_t *arguments = json_object_get(params, "arguments");
    if (!json_is_string(json_object_get(params, "name")))
        return "the tool's name must be a string";
    if (message_stray_key(params, MEMBERS))
        return "params has a member that MCP does not give a call";
    if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
        return "arguments must be an object";
    if (has_keys_equal_but_for_case(arguments))
        return "two arguments differ only in case";
    return NULL;
}

static json_t *denial(const Message *call, const Reply *reply) {
    json_t *result = message_tool_failure(&reply->err, "warrant: the call was not allowed");
    if (message_meta(call, MESSAGE_META "protocolVersion"))
        json_put(result, "resultType", json_string("complete"));
    return message_result(call->id, result);
}

/* Returns NULL if the call is allowed, else the answer that refuses it. */
static json_t *judge_call(const RequestFilter *filter, const Message *call) {
    SCOPED_POOL(local);
    const char *flaw = find_flaw_in_call(call->params);
    if (flaw)
        return message_error(call->id, RPC_BAD_PARAMS, flaw);

    json_t *tool_name = json_object_get(call->params, "name");
    json_t *arguments = json_object_get(call->params, "arguments");
    json_t *tool_input = json_is_object(arguments) ? json_incref(arguments) : json_object();
    Buf input = buf_new(local);
    message_write(&input,
                  json_build("{ss ss sO so}", "hook_event_name", "McpToolCall", "session_id",
                             filter->session, "tool_name", tool_name, "tool_input", tool_input));

    const Reply reply = filter->judge(filter->context, local, &input);
    if (reply.status != 0)
        return denial(call, &reply);
    return NULL;
}

/* Adds the message to `passed`, or adds its refusal to `answers`, or drops it. */
static void filter_message(const RequestFilter *filter, json_t *value, json_t *passed,
                           json_t *answers) {
    Message message;
    json_t *refusal = message_read(value, &message);
    if (!refusal && message.method && could_pass_for_call(message.method)) {
        /* A call without an id is dropped, because JSON-RPC gives no way to tell its sender of a
         * denial. */
        if (!message.id)
            return;
        if (same(message.method, CALL))
            refusal = judge_call(filter, &message);
        else
            refusal = message_error(message.id, RPC_NO_METHOD, "the method could pass for " CALL);
    }

    if (refusal)
        json_push(answers, refusal);
    else
        json_push(passed, json_incref(value));
}

static void send_on(Buf *out, json_t *messages, bool is_batch) {
    if (json_array_size(messages) > 0)
        message_write(out, json_incref(is_batch ? messages : json_array_get(messages, 0)));
}

void request_filter_take(const RequestFilter *filter, InflowLine line) {
    SCOPED_POOL(local);
    json_t *value = message_parse(local, line, filter->to_client);
    if (!value)
        return;

    json_t *passed = json_own(local, json_build("[]"));
    json_t *answers = json_own(local, json_build("[]"));
    const bool is_batch = json_is_array(value);
    if (is_batch) {
        for (size_t i = 0; i < json_array_size(value); i++)
            filter_message(filter, json_array_get(value, i), passed, answers);
    } else {
        filter_message(filter, value, passed, answers);
    }
    send_on(filter->to_server, passed, is_batch);
    send_on(filter->to_client, answers, is_batch);
}
