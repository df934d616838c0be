/* A stand-in's request, sent over a channel and read as the exec server reads it. No program is
 * started. A request has one spelling: what is accepted packs to the same bytes, and the other way
 * round. */
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/split/exec_server.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

static bool call(Pool *pool, const Buf *payload, ExecServerRequest *request) {
    SCOPED_FD int standin = -1;
    SCOPED_FD int exec_server = -1;
    SCOPED_FD int sealed = payload_seal(payload);
    int fds[CALL_FDS] = {sealed, sealed, sealed, sealed};
    int number = 0;
    INVARIANT(sealed >= 0 && channel_open(&standin, &exec_server));
    INVARIANT(channel_send(standin, &number, sizeof number, fds, CALL_FDS));
    INVARIANT(channel_receive(exec_server, &number, sizeof number, fds, CALL_FDS));
    const bool accepted = exec_server_read_request(pool, fds[CALL_REQUEST], request);
    for (size_t i = 0; i < CALL_FDS; i++)
        fd_close(&fds[i]);
    return accepted;
}

static Buf pack(Pool *pool, const ExecServerRequest *request) {
    Buf payload = buf_new(pool);
    payload_add_text(&payload, request->program);
    payload_add_text(&payload, request->folder);
    payload_add(&payload, &request->arguments);
    payload_add(&payload, &request->variables);
    return payload;
}

static bool same_strings(const Strings *left, const Strings *right) {
    bool is_same = left->count == right->count;
    for (size_t i = 0; is_same && i < left->count; i++)
        is_same = same(left->items[i], right->items[i]);
    return is_same;
}

/* Takes the input as the words of a command: none may turn into another part of the request. */
static void check_words_arrive(Pool *pool, const Buf *input) {
    ExecServerRequest sent = {.program = input->data, .folder = "/"};
    ExecServerRequest heard;
    for (size_t at = 0; at < input->size; at += strlen(input->data + at) + 1)
        VEC_PUSH(pool, at % 2 == 0 ? &sent.arguments : &sent.variables, input->data + at);
    const Buf payload = pack(pool, &sent);
    INVARIANT(call(pool, &payload, &heard));
    INVARIANT(same(heard.program, sent.program) && same(heard.folder, sent.folder));
    INVARIANT(same_strings(&heard.arguments, &sent.arguments));
    INVARIANT(same_strings(&heard.variables, &sent.variables));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf input = fuzz_buf(pool, data, size);
    ExecServerRequest request;
    if (call(pool, &input, &request)) {
        const Buf again = pack(pool, &request);
        INVARIANT(fuzz_same(&input, &again));
    }
    check_words_arrive(pool, &input);
    return 0;
}
