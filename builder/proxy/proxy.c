/* One thread accepts connections, and gives each a thread of its own: see connection.h. */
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

/* Room for one connection and its thread. */
typedef struct {
    Connection connection;
    pthread_t thread;
    bool is_taken;
    atomic_bool is_done; /* the thread is about to end, and can be joined */
} Slot;

typedef struct {
    ProxyOptions options;
    ProxyLimits limits;
    int stop; /* see Deadline in wait.h */
    Slot *slots;
    pthread_t thread;
    bool is_running;
} Proxy;

static void *serve_slot(void *context) {
    Slot *slot = context;
    connection_serve(&slot->connection);
    atomic_store(&slot->is_done, true);
    fd_close(&slot->connection.client);
    return NULL;
}

static void free_slot(Slot *slot) {
    if (slot->is_taken)
        wait_for_thread(slot->thread);
    slot->is_taken = false;
    atomic_store(&slot->is_done, false);
}

static Slot *find_free_slot(Proxy *proxy) {
    for (Slot *slot = proxy->slots; slot < proxy->slots + proxy->limits.connections; slot++) {
        if (atomic_load(&slot->is_done))
            free_slot(slot);
        if (!slot->is_taken)
            return slot;
    }
    return NULL;
}

/* Takes ownership of `client`. */
static void start_connection(Proxy *proxy, int client) {
    Slot *slot = find_free_slot(proxy);
    if (slot) {
        slot->connection = (Connection){.options = &proxy->options,
                                        .limits = &proxy->limits,
                                        .stop = proxy->stop,
                                        .client = client};
        slot->is_taken = pthread_create(&slot->thread, NULL, serve_slot, slot) == 0;
        if (slot->is_taken)
            return;
    }
    connection_turn_away(client);
    fd_close(&client);
}

uint64_t proxy_book_turn(const ProxyLimits *limits, uint64_t *booked, uint64_t now) {
    const uint64_t credit = limits->burst * limits->interval;
    if (*booked < now)
        *booked = now;
    *booked += limits->interval;
    if (*booked - now <= credit)
        return now;
    return *booked - credit;
}

static void *accept_all(void *context) {
    Proxy *proxy = context;
    const int listener = proxy->options.listener;
    uint64_t booked = 0;
    const Deadline never = {.stop = proxy->stop, .time = WAIT_FOREVER};
    while (wait_for(listener, POLLIN, never)) {
        const uint64_t turn = proxy_book_turn(&proxy->limits, &booked, clock_ticks());
        if (!wait_out((Deadline){.stop = proxy->stop, .time = turn}))
            break;

        const int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (client >= 0) {
            start_connection(proxy, client);
            continue;
        }
        /* If we are out of descriptors the listener stays readable, and without a pause we would
         * spin. */
        if (!wait_out(wait_at_most(proxy->stop, PAUSE_AFTER_FAILURE)))
            break;
    }

    fd_close(&proxy->options.listener);
    for (size_t at = 0; at < proxy->limits.connections; at++)
        free_slot(&proxy->slots[at]);
    return NULL;
}

static void stop_proxy(void *context) {
    Proxy *proxy = context;
    if (proxy->is_running) {
        wait_announce(proxy->stop);
        wait_for_thread(proxy->thread);
    }
    fd_close(&proxy->options.listener);
    fd_close(&proxy->stop);
}

/* A thread inherits its creator's signal mask. We block all signals while we create the first, so
 * that no handler ever runs on a thread of the proxy. */
static bool start_thread(Proxy *proxy, Error *error) {
    sigset_t all;
    sigset_t before;
    if (sigfillset(&all) != 0)
        return FAIL(error, "cannot block signals for the proxy");
    if (pthread_sigmask(SIG_SETMASK, &all, &before) != 0)
        return FAIL(error, "cannot block signals for the proxy");
    const int failure = pthread_create(&proxy->thread, NULL, accept_all, proxy);
    proxy->is_running = failure == 0;
    if (pthread_sigmask(SIG_SETMASK, &before, NULL) != 0)
        return FAIL(error, "cannot unblock signals");

    errno = failure;
    if (!proxy->is_running)
        return FAIL_ERRNO(error, "cannot start the proxy");
    return true;
}

/* On failure the cause is in errno. */
static bool start_listening(int listener) {
    const int flags = fcntl(listener, F_GETFL);
    if (flags < 0)
        return false;
    if (fcntl(listener, F_SETFL, flags | O_NONBLOCK) != 0)
        return false;
    if (fcntl(listener, F_SETFD, FD_CLOEXEC) != 0)
        return false;
    return listen(listener, SOMAXCONN) == 0;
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
    proxy->slots = pool_alloc(pool, limits->connections, sizeof(Slot));
    const bool is_copied = copy_patterns(pool, &options->patterns, &proxy->options.patterns, error);
    /* This follows every allocation: a pool releases its newest things first, and the threads must
     * stop before their memory is freed. It precedes any return, since it also closes
     * the listener. */
    pool_defer(pool, stop_proxy, proxy);
    if (!is_copied)
        return false;

    if (!start_listening(options->listener))
        return FAIL_ERRNO(error, "cannot use the proxy's socket");
    proxy->stop = eventfd(0, EFD_CLOEXEC);
    if (proxy->stop < 0)
        return FAIL_ERRNO(error, "cannot start the proxy");
    return start_thread(proxy, error);
}

bool proxy_start(Pool *pool, const ProxyOptions *options, Error *error) {
    return proxy_start_within(pool, options, &PROXY_LIMITS, error);
}
