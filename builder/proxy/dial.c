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
    int done;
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

/* getaddrinfo has no time limit, and only cancelling its thread interrupts it. */
bool dial_look_up(Pool *pool, Resolver *resolver, const Url *url, Deadline deadline,
                  const struct addrinfo **found, Error *error) {
    SCOPED_FD int done = eventfd(0, EFD_CLOEXEC);
    Lookup lookup = {resolver, url->host, pool_printf(pool, "%d", url->port),
                     done,     EAI_AGAIN, NULL};
    pthread_t thread;
    if (done < 0 || pthread_create(&thread, NULL, resolve, &lookup) != 0)
        return FAIL(error, "cannot start to look up its name");
    const bool is_in_time = wait_for(done, POLLIN, deadline);
    if (!is_in_time)
        (void)pthread_cancel(thread); /* It fails only if the thread has just ended. */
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

Addresses dial_choose(Pool *pool, const struct addrinfo *found, Grant grant) {
    Addresses chosen = {0};
    for (; found; found = found->ai_next)
        if (grant == GRANT_BY_NAME ||
            (grant == GRANT_BY_WILDCARD && address_is_public(found->ai_addr)))
            VEC_PUSH(pool, &chosen, found);
    return chosen;
}

/* The cause is in errno. */
static bool reach(int fd, const struct addrinfo *address, Deadline deadline) {
    int failure = 0;
    socklen_t size = sizeof failure;
    if (connect(fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
        return false;
    if (!wait_for(fd, POLLOUT, deadline) ||
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size) != 0)
        return false;
    errno = failure;
    return failure == 0;
}

/* An address that never answers must leave time for the others. */
static Deadline share_of(Deadline deadline, size_t sharers) {
    const uint64_t now = clock_ticks();
    if (now < deadline.deadline)
        deadline.deadline = now + (deadline.deadline - now) / sharers;
    return deadline;
}

bool dial_connect(const Addresses *addresses, Deadline deadline, int *fd, Error *error) {
    int cause = EHOSTUNREACH;
    for (size_t at = 0; at < addresses->count && cause != ECANCELED; at++) {
        const struct addrinfo *address = addresses->items[at];
        SCOPED_FD int attempt =
            socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (attempt >= 0 && reach(attempt, address, share_of(deadline, addresses->count - at))) {
            *fd = fd_take(&attempt);
            return true;
        }
        cause = errno;
    }
    errno = cause;
    return FAIL_ERRNO(error, "cannot connect");
}
