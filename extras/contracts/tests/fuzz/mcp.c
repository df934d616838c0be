/* A client's lines, to the server and to the proxy. Both write nothing but JSON-RPC, no argument
 * becomes an option, and the calls that the proxy forwards are exactly those that were allowed. */
#include "builder/mcp/message.h"
#include "builder/mcp/server.h"
#include "extras/contracts/lib/mcp/request_filter.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

/* Short, so that inputs reach it. */
enum { LONGEST_LINE = 2048, BYTES_AT_ONCE = 97 };

/* All that were written, with batches taken apart. */
static json_t *messages_in(Pool *pool, const Buf *written) {
    json_t *all = json_own(pool, json_build("[]"));
    const Strings lines = strings_split(pool, written->data, '\n');
    for (size_t i = 0; i < written->size; i++)
        INVARIANT(written->data[i] == '\n' ||
                  (written->data[i] >= ' ' && (unsigned char)written->data[i] < 0x80));
    EACH (line, lines) {
        json_t *value = json_own(pool, json_loads(*line, JSON_REJECT_DUPLICATES, NULL));
        INVARIANT(value != NULL);
        INVARIANT((json_is_array(value) ? json_array_extend : json_array_append)(all, value) == 0);
    }
    return all;
}

static void check_answers(Pool *pool, const Buf *written) {
    const json_t *answers = messages_in(pool, written);
    for (size_t i = 0; i < json_array_size(answers); i++) {
        json_t *answer = json_array_get(answers, i);
        Message message;
        INVARIANT(!message_read(answer, &message) && !message.method);
        INVARIANT(message.id || json_object_get(answer, "error"));
    }
}

static void check_words(const Strings *words) {
    const char *command = words->items[0];
    const bool is_ask = same(command, "ask");
    const bool has_operand = is_ask || same(command, "quote");
    const bool is_bond = same(command, "bond") && words->count > 1 && same(words->items[1], "list");
    INVARIANT(has_operand ? words->count >= 3 && same(words->items[words->count - 2], "--")
                          : is_bond || same(command, "brief") || same(command, "verify") ||
                                same(command, "report"));
    for (size_t i = is_bond ? 2 : 1; i < words->count - (has_operand ? 2 : 0); i++)
        INVARIANT(same(words->items[i], "--json") ||
                  starts_with(words->items[i], is_ask ? "--promise=" : "--select="));
}

/* The RPC client's replies are bytes of the input too. */
static void finish_calls(Server *server, const Buf *bytes) {
    for (const Strings *words; (words = server_next(server));) {
        check_words(words);
        server_finish(server, &(Reply){(int)(bytes->size % 3), *bytes, *bytes});
    }
}

static Reply allow_some(void *allowed, Pool *pool, const Buf *input) {
    const Reply reply = {(int)(input->size % 2), buf_new(pool), *input};
    if (reply.status == 0)
        json_push(allowed, json_loadb(input->data, input->size, 0, NULL));
    return reply;
}

static void check_forwarded(Pool *pool, const Buf *written, const json_t *allowed) {
    const json_t *messages = messages_in(pool, written);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        const json_t *params = json_object_get(message, "params");
        const json_t *arguments = json_object_get(params, "arguments");
        const char *method = NULL;
        if (!json_get_text(message, "method", &method) || strcasecmp(method, "tools/call") != 0)
            continue;
        const json_t *judged = json_array_get(allowed, count++);
        const json_t *input = json_object_get(judged, "tool_input");
        INVARIANT(
            json_equal(json_object_get(params, "name"), json_object_get(judged, "tool_name")));
        INVARIANT(json_equal(arguments, input) ||
                  ((!arguments || json_is_null(arguments)) && json_object_size(input) == 0));
    }
    INVARIANT(count == json_array_size(allowed));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    Inflow in = inflow_new(pool, LONGEST_LINE);
    Buf answers = buf_new(pool);
    Buf forwarded = buf_new(pool);
    json_t *allowed = json_own(pool, json_build("[]"));
    Server *server = server_new(pool, &answers);
    const RequestFilter screen = {allow_some, allowed, "session", &forwarded, &answers};
    Buf last = buf_new(pool);
    for (size_t done = 0; !in.has_ended;) {
        const size_t part = size - done < BYTES_AT_ONCE ? size - done : BYTES_AT_ONCE;
        InflowLine line;
        in.has_ended = part == 0;
        if (part > 0)
            inflow_add(&in, data + done, part);
        done += part;
        while (inflow_next(&in, &line)) {
            server_take(server, line);
            request_filter_take(&screen, line);
            /* Only at a blank line, so that calls can pile up and be cancelled. */
            if (line.size == 0)
                finish_calls(server, &last);
            else
                last = fuzz_buf(pool, line.bytes, line.size);
        }
    }
    finish_calls(server, &last);
    check_answers(pool, &answers);
    check_forwarded(pool, &forwarded, allowed);
    return 0;
}
