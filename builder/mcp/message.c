#include "builder/mcp/message.h"

#include "base/common_types.h"
#include "base/text.h"

#include <string.h>

static bool is_id(const json_t *id) {
    return json_is_string(id) || json_is_integer(id);
}

/* The id under which to answer, or NULL. A response's id must not be used, since it comes from the
 * other side's series of ids. */
static json_t *id_to_answer(const json_t *value) {
    json_t *id = json_object_get(value, "id");
    return json_object_get(value, "method") && is_id(id) ? id : NULL;
}

static bool is_safe_count(double number) {
    return number >= 0 && number <= (double)JSON_MAX_INTEGER && number == (double)(uint64_t)number;
}

/* Reads the id from a line that only a lenient parser accepts, so that the sender can be told of
 * the refusal and is not left waiting. */
static json_t *salvage_id(Pool *pool, InflowLine line) {
    json_t *value = json_own(
        pool, json_loadb(line.bytes, line.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL));
    const json_t *id = json_object_get(value, "id");
    const bool has_nul =
        json_is_string(id) && strlen(json_string_value(id)) != json_string_length(id);
    if (has_nul)
        return NULL;
    /* The lenient parser has read every integer as a real. */
    if (json_is_real(id) && is_safe_count(json_real_value(id)))
        json_put(value, "id", json_count((uint64_t)json_real_value(id)));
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

static json_t *parse_strictly(InflowLine line) {
    /* jansson silently skips a NUL byte that follows a number or a word. */
    if (memchr(line.bytes, '\0', line.size))
        return NULL;
    return json_loadb(line.bytes, line.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, NULL);
}

json_t *message_parse(Pool *pool, InflowLine line, Buf *answers) {
    if (!line.bytes)
        return refuse(answers, NULL, RPC_BAD_REQUEST, "the line is past the limit of 1 MiB");
    if (is_blank(line))
        return NULL;

    json_t *value = parse_strictly(line);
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
        const char *key = json_object_iter_key(at);
        if (term_find(names, key) < 0)
            return key;
    }
    return NULL;
}

/* Says what is wrong with a message, or returns NULL. Unknown members are refused, since some
 * decoders ignore case and would take "Method" for the method. */
static const char *find_flaw(json_t *value, const Message *message) {
    static const char *const OF_REQUEST[] = {"jsonrpc", "id", "method", "params", NULL};
    static const char *const OF_RESULT[] = {"jsonrpc", "id", "result", NULL};
    static const char *const OF_ERROR[] = {"jsonrpc", "id", "error", NULL};
    const char *const *members = OF_REQUEST;
    if (json_object_get(value, "result"))
        members = OF_RESULT;
    else if (json_object_get(value, "error"))
        members = OF_ERROR;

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
    if (message->params && !json_is_object(message->params))
        return "params must be an object";
    return NULL;
}

json_t *message_read(json_t *value, Message *message) {
    json_t *params = json_object_get(value, "params");
    *message = (Message){
        .id = json_object_get(value, "id"),
        .method = json_string_value(json_object_get(value, "method")),
        .params = json_is_null(params) ? NULL : params,
    };
    const char *flaw = find_flaw(value, message);
    if (flaw)
        return message_error(id_to_answer(value), RPC_BAD_REQUEST, flaw);
    return NULL;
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

json_t *message_tool_failure(const Buf *complaint, const char *fallback) {
    if (complaint->size == 0)
        return message_tool_result(fallback, strlen(fallback), true);
    return message_tool_result(complaint->data, complaint->size, true);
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
