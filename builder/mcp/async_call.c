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
} Header;

static void abandon(void *thing) {
    AsyncCall *async_call = thing;
    child_reap(&async_call->child);
    fd_close(&async_call->reply);
}

AsyncCall *async_call_new(Pool *pool, const RpcClient *client) {
    AsyncCall *async_call = POOL_NEW(pool, AsyncCall);
    *async_call = (AsyncCall){.client = client, .child = {0, -1}, .reply = -1};
    pool_defer(pool, abandon, async_call);
    return async_call;
}

bool async_call_is_out(const AsyncCall *async_call) {
    return async_call->child.pid > 0;
}

uint64_t async_call_pace(AsyncCall *async_call, uint64_t now) {
    const uint64_t credit = (uint64_t)ASYNC_CALL_BURST * ASYNC_CALL_INTERVAL_MILLISECONDS;
    async_call->paid_at =
        (async_call->paid_at > now ? async_call->paid_at : now) + ASYNC_CALL_INTERVAL_MILLISECONDS;
    return async_call->paid_at > now + credit ? async_call->paid_at - now - credit : 0;
}

Reply async_call_failure(Pool *pool, const Error *error) {
    Reply reply = {2, buf_new(pool), buf_new(pool)};
    buf_printf(&reply.err, "warrant: %s\n",
               error->for_builder ? error->text : "there was no reply from the examiner");
    return reply;
}

static bool run(const AsyncCall *async_call, uint64_t delay, const Strings *words,
                const Buf *input) {
    SCOPED_POOL(local);
    Error error = {0};
    Reply reply;
    if (poll(NULL, 0, (int)delay) != 0 ||
        !rpc_call(local, async_call->client, words, input, &reply, &error))
        reply = async_call_failure(local, &error);
    const Header header = {reply.status, reply.out.size};
    return fd_write(async_call->reply, &header, sizeof header) &&
           fd_write(async_call->reply, reply.out.data, reply.out.size) &&
           fd_write(async_call->reply, reply.err.data, reply.err.size);
}

bool async_call_start(AsyncCall *async_call, const Strings *words, const Buf *input, Error *error) {
    const uint64_t delay = async_call_pace(async_call, clock_ticks());
    fd_close(&async_call->reply);
    async_call->reply = memfd_create("reply", MFD_CLOEXEC);
    if (async_call->reply < 0)
        return FAIL_ERRNO(error, "cannot make a file in memory");
    if (!child_fork(&async_call->child, error))
        return false;
    if (async_call->child.pid == 0)
        _exit(run(async_call, delay, words, input) ? EXIT_SUCCESS : EXIT_FAILURE);
    return true;
}

Reply async_call_finish(Pool *pool, AsyncCall *async_call) {
    SCOPED_FD int file = fd_take(&async_call->reply);
    Header header;
    Reply reply = {.out = buf_new(pool), .err = buf_new(pool)};
    if (!child_reap(&async_call->child) || lseek(file, 0, SEEK_SET) != 0 ||
        read(file, &header, sizeof header) != sizeof header || !fd_read(file, GIB, &reply.out) ||
        header.out_size > reply.out.size)
        return async_call_failure(pool, &(Error){0});
    reply.status = (int)header.status;
    buf_add(&reply.err, reply.out.data + header.out_size, reply.out.size - header.out_size);
    buf_set_size(&reply.out, header.out_size);
    return reply;
}
