/* A stand-in's request, sent over a channel and read as the door reads it. No program is started.
 * A request has one spelling: what is accepted packs to the same bytes, and the other way round. */
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/door.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

static bool call(Pool *pool, const Buf *parcel, DoorRequest *request) {
    SCOPED_FD int standin = -1;
    SCOPED_FD int door = -1;
    SCOPED_FD int sealed = parcel_seal(parcel);
    int fds[CALL_FDS] = {sealed, sealed, sealed, sealed};
    int number = 0;
    INVARIANT(sealed >= 0 && channel_open(&standin, &door));
    INVARIANT(channel_send(standin, &number, sizeof number, fds, CALL_FDS));
    INVARIANT(channel_receive(door, &number, sizeof number, fds, CALL_FDS));
    const bool accepted = door_read_request(pool, fds[CALL_REQUEST], request);
    for (size_t i = 0; i < CALL_FDS; i++)
        fd_close(&fds[i]);
    return accepted;
}

static Buf pack(Pool *pool, const DoorRequest *request) {
    Buf parcel = buf_new(pool);
    parcel_add_text(&parcel, request->program);
    parcel_add_text(&parcel, request->folder);
    parcel_add(&parcel, &request->arguments);
    parcel_add(&parcel, &request->variables);
    return parcel;
}

static bool same_strings(const Strings *left, const Strings *right) {
    bool is_same = left->count == right->count;
    for (size_t i = 0; is_same && i < left->count; i++)
        is_same = same(left->items[i], right->items[i]);
    return is_same;
}

/* Takes the input as the words of a command: none may turn into another part of the request. */
static void check_words_arrive(Pool *pool, const Buf *input) {
    DoorRequest sent = {.program = input->data, .folder = "/"};
    DoorRequest heard;
    for (size_t at = 0; at < input->size; at += strlen(input->data + at) + 1)
        VEC_PUSH(pool, at % 2 == 0 ? &sent.arguments : &sent.variables, input->data + at);
    const Buf parcel = pack(pool, &sent);
    INVARIANT(call(pool, &parcel, &heard));
    INVARIANT(same(heard.program, sent.program) && same(heard.folder, sent.folder));
    INVARIANT(same_strings(&heard.arguments, &sent.arguments));
    INVARIANT(same_strings(&heard.variables, &sent.variables));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf input = fuzz_buf(pool, data, size);
    DoorRequest request;
    if (call(pool, &input, &request)) {
        const Buf again = pack(pool, &request);
        INVARIANT(fuzz_same(&input, &again));
    }
    check_words_arrive(pool, &input);
    return 0;
}
