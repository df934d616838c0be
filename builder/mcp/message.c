#include "builder/mcp/message.h"

#include "base/text.h"

#include <string.h>

static bool is_id(const json_t *id) {
    return json_is_string(id) || json_is_integer(id);
}

/* Only a request's: a response's id is from the other side's series. */
static json_t *id_to_answer(const json_t *value) {
    json_t *id = json_object_get(value, "id");
    return json_object_get(value, "method") && is_id(id) ? id : NULL;
}

/* From a line that only a lenient reader takes, so that its sender is not left waiting. */
static json_t *salvage_id(Pool *pool, InflowLine line) {
    json_t *value = json_own(
        pool, json_loadb(line.bytes, line.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL));
    const json_t *id = json_object_get(value, "id");
    const double number = json_real_value(id);
    if (json_is_string(id) && strlen(json_string_value(id)) != json_string_length(id))
        return NULL;
    if (json_is_real(id) && number >= 0 && number <= (double)JSON_MAX_INTEGER &&
        number == (double)(uint64_t)number)
        json_put(value, "id", json_count((uint64_t)number));

    return id_to_answer(value);
}

static bool is_deeper(json_t *value, size_t levels) {
    if (!json_is_array(value) && !json_is_object(value))
        return false;
    if (levels == 0)
        return true;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (is_deeper(json_array_get(value, i), levels - 1))
            return true;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (is_deeper(json_object_iter_value(at), levels - 1))
            return true;
    return false;
}

static bool is_blank(InflowLine line) {
    for (size_t i = 0; i < line.size; i++)
        if (line.bytes[i] != ' ' && line.bytes[i] != '\t' && line.bytes[i] != '\r')
            return false;
    return true;
}

static json_t *refuse(Buf *answers, json_t *id, RpcCode code, const char *text) {
    message_write(answers, message_error(id, code, text));
    return NULL;
}

json_t *message_parse(Pool *pool, InflowLine line, Buf *answers) {
    if (!line.bytes)
        return refuse(answers, NULL, RPC_BAD_REQUEST, "the line is past the limit of 1 MiB");
    if (is_blank(line))
        return NULL;
    /* jansson takes a NUL byte after a number or a word for nothing at all. */
    json_t *value =
        memchr(line.bytes, '\0', line.size)
            ? NULL
            : json_loadb(line.bytes, line.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, NULL);
    if (!value)
        return refuse(answers, salvage_id(pool, line), RPC_NOT_JSON,
                      "the line is not JSON, or has a key twice, a NUL or a number past 64 bits");
    json_own(pool, value);
    if (is_deeper(value, MESSAGE_DEEPEST))
        return refuse(answers, id_to_answer(value), RPC_BAD_REQUEST,
                      "the message is nested past the limit of 64 levels");
    if (json_is_array(value) &&
        (json_array_size(value) == 0 || json_array_size(value) > MESSAGE_LARGEST_BATCH))
        return refuse(answers, NULL, RPC_BAD_REQUEST, "a batch has 1 to 64 messages");
    return value;
}

const char *message_stray_key(json_t *object, const char *const *names) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *const *name = names;
        while (*name && !same(*name, json_object_iter_key(at)))
            name++;
        if (!*name)
            return json_object_iter_key(at);
    }
    return NULL;
}

/* Other members are refused, since some decoders would take "Method" for the method. */
static const char *flaw_of(json_t *value, const Message *message) {
    static const char *const OF_REQUEST[] = {"jsonrpc", "id", "method", "params", NULL};
    static const char *const OF_RESULT[] = {"jsonrpc", "id", "result", NULL};
    static const char *const OF_ERROR[] = {"jsonrpc", "id", "error", NULL};
    const char *const *members = json_object_get(value, "result")  ? OF_RESULT
                                 : json_object_get(value, "error") ? OF_ERROR
                                                                   : OF_REQUEST;
    const char *version = NULL;
    if (!json_get_text(value, "jsonrpc", &version) || !same(version, "2.0"))
        return "a message is an object with \"jsonrpc\": \"2.0\"";
    if (message_stray_key(value, members))
        return "the message has a member that JSON-RPC does not give it";
    if (members != OF_REQUEST)
        return NULL;
    if (!message->method)
        return "the method must be a string";
    if (message->id && !is_id(message->id))
        return "the id must be a string or an integer";
    return message->params && !json_is_object(message->params) ? "params must be an object" : NULL;
}

json_t *message_read(json_t *value, Message *message) {
    json_t *params = json_object_get(value, "params");
    *message =
        (Message){json_object_get(value, "id"), json_string_value(json_object_get(value, "method")),
                  json_is_null(params) ? NULL : params};
    const char *flaw = flaw_of(value, message);
    return flaw ? message_error(id_to_answer(value), RPC_BAD_REQUEST, flaw) : NULL;
}

json_t *message_meta(const Message *message, const char *key) {
    return json_object_get(json_object_get(message->params, "_meta"), key);
}

json_t *message_error(json_t *id, RpcCode code, const char *text) {
    return json_build("{ss sO* s{si ss}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
                      "message", text);
}

json_t *message_result(json_t *id, json_t *result) {
    return json_build("{ss sO so}", "jsonrpc", "2.0", "id", id, "result", result);
}

void message_add_text(json_t *tool_result, const char *text, size_t size) {
    SCOPED_POOL(local);
    Buf clean = buf_new(local);
    text_add_clean(&clean, text, size, TEXT_LINES);
    json_push(json_object_get(tool_result, "content"),
              json_build("{ss ss}", "type", "text", "text", clean.data));
}

json_t *message_tool_result(const char *text, size_t size, bool is_error) {
    json_t *result = json_build("{s[] sb}", "content", "isError", is_error);
    message_add_text(result, text, size);
    return result;
}

static int add_bytes(const char *bytes, size_t size, void *out) {
    buf_add(out, bytes, size);
    return 0;
}

void message_write(Buf *out, json_t *value) {
    if (json_dump_callback(value, add_bytes, out, JSON_COMPACT | JSON_ENSURE_ASCII) != 0)
        die("cannot write a JSON value");
    buf_puts(out, "\n");
    json_decref(value);
}
