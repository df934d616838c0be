#include "builder/mcp/errand.h"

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
    Errand *errand = thing;
    child_reap(&errand->child);
    fd_close(&errand->reply);
}

Errand *errand_new(Pool *pool, const Desk *desk) {
    Errand *errand = POOL_NEW(pool, Errand);
    *errand = (Errand){.desk = desk, .child = {0, -1}, .reply = -1};
    pool_defer(pool, abandon, errand);
    return errand;
}

bool errand_is_out(const Errand *errand) {
    return errand->child.pid > 0;
}

uint64_t errand_pace(Errand *errand, uint64_t now) {
    const uint64_t credit = (uint64_t)ERRAND_BURST * ERRAND_INTERVAL_MILLISECONDS;
    errand->paid_at =
        (errand->paid_at > now ? errand->paid_at : now) + ERRAND_INTERVAL_MILLISECONDS;
    return errand->paid_at > now + credit ? errand->paid_at - now - credit : 0;
}

Reply errand_failure(Pool *pool, const Error *error) {
    Reply reply = {2, buf_new(pool), buf_new(pool)};
    buf_printf(&reply.err, "warrant: %s\n",
               error->for_builder ? error->text : "there was no reply from the examiner");
    return reply;
}

static bool run(const Errand *errand, uint64_t delay, const Strings *words, const Buf *input) {
    SCOPED_POOL(local);
    Error error = {0};
    Reply reply;
    if (poll(NULL, 0, (int)delay) != 0 ||
        !desk_call(local, errand->desk, words, input, &reply, &error))
        reply = errand_failure(local, &error);
    const Header header = {reply.status, reply.out.size};
    return fd_write(errand->reply, &header, sizeof header) &&
           fd_write(errand->reply, reply.out.data, reply.out.size) &&
           fd_write(errand->reply, reply.err.data, reply.err.size);
}

bool errand_start(Errand *errand, const Strings *words, const Buf *input, Error *error) {
    const uint64_t delay = errand_pace(errand, clock_ticks());
    fd_close(&errand->reply);
    errand->reply = memfd_create("reply", MFD_CLOEXEC);
    if (errand->reply < 0)
        return FAIL_ERRNO(error, "cannot make a file in memory");
    if (!child_fork(&errand->child, error))
        return false;
    if (errand->child.pid == 0)
        _exit(run(errand, delay, words, input) ? EXIT_SUCCESS : EXIT_FAILURE);
    return true;
}

Reply errand_finish(Pool *pool, Errand *errand) {
    SCOPED_FD int file = fd_take(&errand->reply);
    Header header;
    Reply reply = {.out = buf_new(pool), .err = buf_new(pool)};
    if (!child_reap(&errand->child) || lseek(file, 0, SEEK_SET) != 0 ||
        read(file, &header, sizeof header) != sizeof header || !fd_read(file, GIB, &reply.out) ||
        header.out_size > reply.out.size)
        return errand_failure(pool, &(Error){0});
    reply.status = (int)header.status;
    buf_add(&reply.err, reply.out.data + header.out_size, reply.out.size - header.out_size);
    buf_set_size(&reply.out, header.out_size);
    return reply;
}
