/* One thread accepts connections, and gives each a thread of its own: see proxy/visit.h. */
#include "builder/proxy/proxy.h"

#include "base/clock.h"
#include "base/file.h"
#include "builder/proxy/connection.h"
#include "builder/proxy/wait.h"
#include "policy/url_patterns.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

enum { SECOND = 1000, PAUSE_AFTER_FAILURE = 50 };

/* A model may think for many minutes before its first byte. */
const ProxyLimits PROXY_LIMITS = {.connections = 128,
                                  .burst = 256,
                                  .interval = 10,
                                  .head_time = 10 * SECOND,
                                  .dial_time = 30 * SECOND,
                                  .idle_time = 30 * 60 * SECOND};

typedef struct {
    Connection visit;
    pthread_t thread;
    bool is_taken;
    atomic_bool is_done;
} Seat;

typedef struct {
    ProxyOptions options;
    ProxyLimits limits;
    int stop;
    Seat *seats;
    pthread_t thread;
    bool is_running;
} Proxy;

static void *serve_seat(void *context) {
    Seat *seat = context;
    connection_serve(&seat->visit);
    atomic_store(&seat->is_done, true);
    fd_close(&seat->visit.client);
    return NULL;
}

static void vacate(Seat *seat) {
    if (seat->is_taken)
        wait_for_thread(seat->thread);
    seat->is_taken = false;
    atomic_store(&seat->is_done, false);
}

static Seat *find_seat(Proxy *proxy) {
    for (Seat *seat = proxy->seats; seat < proxy->seats + proxy->limits.connections; seat++) {
        if (atomic_load(&seat->is_done))
            vacate(seat);
        if (!seat->is_taken)
            return seat;
    }
    return NULL;
}

/* Takes the descriptor. */
static void admit(Proxy *proxy, int client) {
    Seat *seat = find_seat(proxy);
    if (seat) {
        seat->visit = (Connection){&proxy->options, &proxy->limits, proxy->stop, client};
        seat->is_taken = pthread_create(&seat->thread, NULL, serve_seat, seat) == 0;
        if (seat->is_taken)
            return;
    }
    connection_turn_away(client);
    fd_close(&client);
}

uint64_t proxy_book_turn(const ProxyLimits *limits, uint64_t *booked, uint64_t now) {
    const uint64_t credit = limits->burst * limits->interval;
    *booked = (*booked > now ? *booked : now) + limits->interval;
    return *booked - now > credit ? *booked - credit : now;
}

static void *accept_all(void *context) {
    Proxy *proxy = context;
    const int listener = proxy->options.listener;
    uint64_t booked = 0;
    while (wait_for(listener, POLLIN, (Deadline){proxy->stop, WAIT_FOREVER})) {
        const uint64_t next = proxy_book_turn(&proxy->limits, &booked, clock_ticks());
        if (!wait_out((Deadline){proxy->stop, next}))
            break;
        const int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (client >= 0)
            admit(proxy, client);
        /* Without a descriptor to spare, the listener stays readable. */
        else if (!wait_out(wait_at_most(proxy->stop, PAUSE_AFTER_FAILURE)))
            break;
    }
    fd_close(&proxy->options.listener);
    for (size_t at = 0; at < proxy->limits.connections; at++)
        vacate(&proxy->seats[at]);
    return NULL;
}

static void end_proxy(void *context) {
    Proxy *proxy = context;
    if (proxy->is_running) {
        wait_announce(proxy->stop);
        wait_for_thread(proxy->thread);
    }
    fd_close(&proxy->options.listener);
    fd_close(&proxy->stop);
}

/* Threads inherit their mask, so no handler ever runs on any of the proxy's. */
static bool start_thread(Proxy *proxy, Error *error) {
    sigset_t all;
    sigset_t before;
    if (sigfillset(&all) != 0 || pthread_sigmask(SIG_SETMASK, &all, &before) != 0)
        return FAIL(error, "cannot block signals for the proxy");
    const int failure = pthread_create(&proxy->thread, NULL, accept_all, proxy);
    proxy->is_running = failure == 0;
    if (pthread_sigmask(SIG_SETMASK, &before, NULL) != 0)
        return FAIL(error, "cannot unblock signals");
    errno = failure;
    return proxy->is_running || FAIL_ERRNO(error, "cannot start the proxy");
}

static bool prepare_listener(int listener, Error *error) {
    const int flags = fcntl(listener, F_GETFL);
    if (flags < 0 || fcntl(listener, F_SETFL, flags | O_NONBLOCK) != 0 ||
        fcntl(listener, F_SETFD, FD_CLOEXEC) != 0 || listen(listener, SOMAXCONN) != 0)
        return FAIL_ERRNO(error, "cannot use the proxy's socket");
    return true;
}

static bool copy_patterns(Pool *pool, const Strings *given, Strings *copy, Error *error) {
    *copy = (Strings){0};
    EACH (pattern, *given) {
        if (!hosts_check_pattern(*pattern, error))
            return false;
        VEC_PUSH(pool, copy, pool_copy(pool, *pattern, strlen(*pattern)));
    }
    return true;
}

bool proxy_start_within(Pool *pool, const ProxyOptions *options, const ProxyLimits *limits,
                        Error *error) {
    Proxy *proxy = POOL_NEW(pool, Proxy);
    *proxy = (Proxy){.options = *options, .limits = *limits, .stop = -1};
    proxy->seats = pool_alloc(pool, limits->connections, sizeof(Seat));
    const bool is_copied = copy_patterns(pool, &options->patterns, &proxy->options.patterns, error);
    /* After every allocation, since a pool frees its newest first. */
    pool_defer(pool, end_proxy, proxy);
    if (!is_copied || !prepare_listener(options->listener, error))
        return false;
    proxy->stop = eventfd(0, EFD_CLOEXEC);
    if (proxy->stop < 0)
        return FAIL_ERRNO(error, "cannot start the proxy");
    return start_thread(proxy, error);
}

bool proxy_start(Pool *pool, const ProxyOptions *options, Error *error) {
    return proxy_start_within(pool, options, &PROXY_LIMITS, error);
}
