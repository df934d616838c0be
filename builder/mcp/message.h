/* JSON-RPC as MCP uses it: reading a client's line strictly, and wording the answers. */
#pragma once

#include "base/json.h"
#include "builder/mcp/stream.h"

enum { MESSAGE_LONGEST = 1024 * 1024, MESSAGE_DEEPEST = 64, MESSAGE_LARGEST_BATCH = 64 };

#define MESSAGE_META "io.modelcontextprotocol/"

typedef enum {
    RPC_NOT_JSON = -32700,
    RPC_BAD_REQUEST = -32600,
    RPC_NO_METHOD = -32601,
    RPC_BAD_PARAMS = -32602,
    RPC_INTERNAL = -32603,
    RPC_NO_REVISION = -32022,
} RpcCode;

/* A response has no method, and a notification no id. */
typedef struct {
    json_t *id;
    const char *method;
    json_t *params; /* an object, or NULL */
} Message;

/* The line's value, which may be a batch. NULL for a blank line, and for one that is refused: the
 * error has then been added to `answers`. */
json_t *message_parse(Pool *pool, InflowLine line, Buf *answers);
/* Fills in `message`. Returns NULL if `value` is one valid message, else the error that
 * answers it. */
json_t *message_read(json_t *value, Message *message);
/* A member of the request's _meta, or NULL. */
json_t *message_meta(const Message *message, const char *key);
/* The first key of `object` that is not among `names`, or NULL. `names` ends with NULL. */
const char *message_stray_key(json_t *object, const char *const *names);

/* `id` is borrowed, and may be NULL if it could not be read. */
json_t *message_error(json_t *id, RpcCode code, const char *text);
json_t *message_result(json_t *id, json_t *result);
/* The result of a tool, with one block of text. These two take any bytes. */
json_t *message_tool_result(const char *text, size_t size, bool is_error);
void message_add_text(json_t *tool_result, const char *text, size_t size);
/* A failed result of a tool that says `complaint`, or `fallback` if the complaint is empty. */
json_t *message_tool_failure(const Buf *complaint, const char *fallback);

/* Adds the value as one line of ASCII, so that no reader can find another line end in it. Frees
 * the value. */
void message_write(Buf *out, json_t *value);
