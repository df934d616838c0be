#include "builder/rpc/wire.h"

#include "base/text.h"
#include "examiner/sandbox/channel.h"

#include <string.h>

Buf wire_request(Pool *pool, const Strings *words, const Buf *input) {
    Buf request = buf_new(pool);
    payload_add(&request, words);
    if (input)
        buf_add(&request, input->data, input->size);
    return request;
}

bool wire_read_request(const Buf *bytes, Strings *words, Buf *input) {
    enum { MOST_BYTES_OF_WORDS = 64 * 1024 };
    Payload payload = {.bytes = *bytes};
    if (payload.bytes.size > MOST_BYTES_OF_WORDS)
        payload.bytes.size = MOST_BYTES_OF_WORDS;
    if (!payload_take(&payload, words))
        return false;
    if (words->count > WIRE_MOST_WORDS)
        return false;
    *input = (Buf){.data = bytes->data + payload.at, .size = bytes->size - payload.at};
    return true;
}

Buf wire_reply(Pool *pool, const Reply *reply) {
    Buf bytes = buf_new(pool);
    payload_add_text(&bytes, pool_printf(pool, "%d", reply->status));
    payload_add_text(&bytes, reply->err.data);
    buf_add(&bytes, reply->out.data, reply->out.size);
    return bytes;
}

bool wire_read_reply(const Buf *bytes, Reply *reply) {
    Payload payload = {.bytes = *bytes};
    const char *status = NULL;
    const char *complaint = NULL;
    uint64_t number = 0;
    if (!payload_take_text(&payload, &status))
        return false;
    if (!payload_take_text(&payload, &complaint))
        return false;
    if (!text_number(status, UINT8_MAX, &number, &status))
        return false;

    *reply =
        (Reply){.status = (int)number, .out = buf_new(bytes->pool), .err = buf_new(bytes->pool)};
    buf_puts(&reply->err, complaint);
    buf_add(&reply->out, bytes->data + payload.at, bytes->size - payload.at);
    return true;
}
