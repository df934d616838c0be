#include "builder/proxy/dial.h"

#include "base/clock.h"
#include "base/file.h"
#include "builder/proxy/address.h"

#include <errno.h>
#include <sys/eventfd.h>

typedef struct {
    Resolver *resolver;
    const char *host;
    const char *port;
    int done; /* an eventfd, readable once the answer is there */
    int status;
    struct addrinfo *found;
} Lookup;

static void *resolve(void *context) {
    static const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    Lookup *lookup = context;
    lookup->status = lookup->resolver(lookup->host, lookup->port, &hints, &lookup->found);
    wait_announce(lookup->done);
    return NULL;
}

static void free_found(void *found) {
    freeaddrinfo(found);
}

/* getaddrinfo runs on a thread of its own, because it has no time limit and only cancelling its
 * thread interrupts it. */
bool dial_look_up(Pool *pool, Resolver *resolver, const Url *url, Deadline deadline,
                  const struct addrinfo **found, Error *error) {
    SCOPED_FD int done = eventfd(0, EFD_CLOEXEC);
    Lookup lookup = {
        .resolver = resolver,
        .host = url->host,
        .port = pool_printf(pool, "%d", url->port),
        .done = done,
        .status = EAI_AGAIN,
    };
    pthread_t thread;
    if (done < 0 || pthread_create(&thread, NULL, resolve, &lookup) != 0)
        return FAIL(error, "cannot start to look up its name");

    const bool is_in_time = wait_for(done, POLLIN, deadline);
    if (!is_in_time)
        (void)pthread_cancel(thread); /* fails only if the thread has just ended */
    wait_for_thread(thread);
    if (lookup.status == 0)
        pool_defer(pool, free_found, lookup.found);

    if (!is_in_time)
        return FAIL(error, "gave up looking up its name");
    if (lookup.status != 0)
        return FAIL(error, "cannot look up its name: %s", gai_strerror(lookup.status));
    *found = lookup.found;
    return true;
}

static bool is_granted(const struct addrinfo *address, Grant grant) {
    if (grant == GRANT_BY_WILDCARD)
        return address_is_public(address->ai_addr);
    return grant == GRANT_BY_NAME;
}

Addresses dial_choose(Pool *pool, const struct addrinfo *found, Grant grant) {
    Addresses chosen = {0};
    for (; found; found = found->ai_next)
        if (is_granted(found, grant))
            VEC_PUSH(pool, &chosen, found);
    return chosen;
}

/* On failure the cause is in errno. */
static bool connect_in_time(int fd, const struct addrinfo *address, Deadline deadline) {
    int failure = 0;
    socklen_t size = sizeof failure;
    if (connect(fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
        return false;
    /* The socket becomes writable when the attempt ends, and SO_ERROR then says how it ended. */
    if (!wait_for(fd, POLLOUT, deadline))
        return false;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size) != 0)
        return false;
    errno = failure;
    return failure == 0;
}

/* An address that never answers must leave time for the others. */
static Deadline share_of_time(Deadline deadline, size_t attempts_left) {
    const uint64_t now = clock_ticks();
    if (now < deadline.time)
        deadline.time = now + (deadline.time - now) / attempts_left;
    return deadline;
}

bool dial_connect(const Addresses *addresses, Deadline deadline, int *fd, Error *error) {
    int cause = EHOSTUNREACH;
    for (size_t at = 0; at < addresses->count && cause != ECANCELED; at++) {
        const struct addrinfo *address = addresses->items[at];
        const Deadline share = share_of_time(deadline, addresses->count - at);
        SCOPED_FD int attempt =
            socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (attempt >= 0 && connect_in_time(attempt, address, share)) {
            *fd = fd_take(&attempt);
            return true;
        }
        cause = errno;
    }
    errno = cause;
    return FAIL_ERRNO(error, "cannot connect");
}
