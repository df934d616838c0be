#include "builder/mcp/async_call.h"

#include "base/clock.h"
#include "base/file.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* In the reply's file this comes first, then `out`, then `err`. */
typedef struct {
    int64_t status;
    uint64_t out_size;
} ReplyHeader;

static void abandon(void *thing) {
    AsyncCall *call = thing;
    child_reap(&call->child);
    fd_close(&call->reply);
}

AsyncCall *async_call_new(Pool *pool, const RpcClient *client) {
    AsyncCall *call = POOL_NEW(pool, AsyncCall);
    *call = (AsyncCall){.client = client, .child = {.ended = -1}, .reply = -1};
    pool_defer(pool, abandon, call);
    return call;
}

bool async_call_is_running(const AsyncCall *call) {
    return call->child.pid > 0;
}

uint64_t async_call_pace(AsyncCall *call, uint64_t now) {
    const uint64_t credit = (uint64_t)ASYNC_CALL_BURST * ASYNC_CALL_INTERVAL_MILLISECONDS;
    if (call->booked_until < now)
        call->booked_until = now;
    call->booked_until += ASYNC_CALL_INTERVAL_MILLISECONDS;
    if (call->booked_until <= now + credit)
        return 0;
    return call->booked_until - now - credit;
}

Reply async_call_failure(Pool *pool, const Error *error) {
    Reply reply = {.status = 2, .out = buf_new(pool), .err = buf_new(pool)};
    buf_printf(&reply.err, "warrant: %s\n",
               error->for_builder ? error->text : "there was no reply from the examiner");
    return reply;
}

static bool write_reply(int file, const Reply *reply) {
    const ReplyHeader header = {.status = reply->status, .out_size = reply->out.size};
    if (!fd_write(file, &header, sizeof header))
        return false;
    if (!fd_write(file, reply->out.data, reply->out.size))
        return false;
    return fd_write(file, reply->err.data, reply->err.size);
}

static bool read_reply(Pool *pool, int file, Reply *reply) {
    ReplyHeader header;
    Buf bytes = buf_new(pool);
    if (lseek(file, 0, SEEK_SET) != 0)
        return false;
    if (read(file, &header, sizeof header) != sizeof header)
        return false;
    if (!fd_read(file, GIB, &bytes))
        return false;
    if (header.out_size > bytes.size)
        return false;

    *reply = (Reply){.status = (int)header.status, .out = bytes, .err = buf_new(pool)};
    buf_add(&reply->err, bytes.data + header.out_size, bytes.size - header.out_size);
    buf_set_size(&reply->out, header.out_size);
    return true;
}

static bool call_in_child(const AsyncCall *call, uint64_t delay, const Strings *words,
                          const Buf *input) {
    SCOPED_POOL(local);
    Error error = {0};
    Reply reply;
    const bool has_slept = poll(NULL, 0, (int)delay) == 0;
    if (!has_slept || !rpc_call(local, call->client, words, input, &reply, &error))
        reply = async_call_failure(local, &error);
    return write_reply(call->reply, &reply);
}

bool async_call_start(AsyncCall *call, const Strings *words, const Buf *input, Error *error) {
    const uint64_t delay = async_call_pace(call, clock_ticks());
    fd_close(&call->reply);
    call->reply = memfd_create("reply", MFD_CLOEXEC);
    if (call->reply < 0)
        return FAIL_ERRNO(error, "cannot make a file in memory");
    if (!child_fork(&call->child, error))
        return false;
    if (call->child.pid == 0)
        _exit(call_in_child(call, delay, words, input) ? EXIT_SUCCESS : EXIT_FAILURE);
    return true;
}

Reply async_call_finish(Pool *pool, AsyncCall *call) {
    SCOPED_FD int file = fd_take(&call->reply);
    Reply reply;
    const bool ended_well = child_reap(&call->child);
    if (!ended_well || !read_reply(pool, file, &reply))
        return async_call_failure(pool, &(Error){0});
    return reply;
}
