#include "builder/rpc/server.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/threads.h"
#include "builder/rpc/wire.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>

enum {
    CLERKS = 8,
    MOST_REQUESTS = 20000,
    GAP_MILLISECONDS = 10,
    PATIENCE_SECONDS = 10,
    REFUSED = 2
};

typedef struct {
    int listener;
    RpcClient client;
    RequestCheck *check_request;
    pthread_t clerks[CLERKS];
    size_t clerk_count;
    atomic_bool is_closing;
    pthread_mutex_t turn; /* held by whoever reads the workspace */
    pthread_mutex_t lock; /* over the two that follow */
    uint64_t next_start;
    size_t requests;
} Counter;

/* An agent that asks too fast waits. One that asks without end is refused, since most requests add
 * to the ledger. */
static bool admit(Counter *counter, Error *error) {
    lock_take(&counter->lock);
    const uint64_t now = clock_ticks();
    const uint64_t start = counter->next_start > now ? counter->next_start : now;
    const bool is_admitted = ++counter->requests <= MOST_REQUESTS;
    counter->next_start = start + GAP_MILLISECONDS;
    lock_give(&counter->lock);
    (void)poll(NULL, 0, (int)(start - now));
    return is_admitted || FAIL(error, "this run is past its limit of %d requests", MOST_REQUESTS);
}

static bool answer(Pool *pool, Counter *counter, int connection, Reply *reply, Error *error) {
    Buf request = buf_new(pool);
    Strings words;
    Strings checked;
    Buf input;
    if (!admit(counter, error))
        return false;
    if (!fd_read(connection, WIRE_LARGEST_REQUEST, &request) ||
        !wire_read_request(&request, &words, &input))
        return FAIL(error, "the request is malformed, too large or too slow");
    if (!counter->check_request(pool, &words, &checked, error))
        return false;
    /* A question waits too: its entry's number would tell when a hidden check has failed. */
    const bool is_heavy = !same(checked.items[0], "hook");
    if (is_heavy)
        lock_take(&counter->turn);
    const bool is_answered =
        !counter->is_closing && rpc_call(pool, &counter->client, &checked, &input, reply, error);
    if (is_heavy)
        lock_give(&counter->turn);
    return is_answered || FAIL(error, "the examiner could not answer");
}

static void serve(Counter *counter, int connection) {
    SCOPED_POOL(local);
    const struct timeval deadline = {.tv_sec = PATIENCE_SECONDS};
    Reply reply;
    Error error;
    if (setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &deadline, sizeof deadline) != 0)
        return;
    if (!answer(local, counter, connection, &reply, &error)) {
        reply = (Reply){REFUSED, buf_new(local), buf_new(local)};
        buf_printf(&reply.err, "warrant: %s\n", text_clean(local, error.text));
    }
    const Buf bytes = wire_reply(local, &reply);
    /* An agent that has hung up needs no answer. One that does not read holds up only itself. */
    const bool is_sent = fd_write(connection, bytes.data, bytes.size);
    (void)is_sent;
}

static void *clerk(void *thing) {
    Counter *counter = thing;
    sigset_t all;
    if (sigfillset(&all) != 0 || pthread_sigmask(SIG_BLOCK, &all, NULL) != 0)
        die("cannot handle signals");
    while (!counter->is_closing) {
        SCOPED_FD int connection = accept4(counter->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0)
            serve(counter, connection);
        else if (!counter->is_closing)
            (void)poll(NULL, 0, GAP_MILLISECONDS);
    }
    return NULL;
}

static void close_counter(void *thing) {
    Counter *counter = thing;
    counter->is_closing = true;
    (void)shutdown(counter->listener, SHUT_RDWR); /* which ends each wait in accept */
    while (counter->clerk_count > 0)
        if (pthread_join(counter->clerks[--counter->clerk_count], NULL) != 0)
            die("cannot wait for a thread");
    fd_close(&counter->listener);
}

bool rpc_server_open(Pool *pool, int listener, const RpcClient *client, RequestCheck *check_request,
                     Error *error) {
    Counter *counter = POOL_NEW(pool, Counter);
    *counter = (Counter){.listener = listener,
                         .client = *client,
                         .check_request = check_request,
                         .turn = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    pool_defer(pool, close_counter, counter);
    for (; counter->clerk_count < CLERKS; counter->clerk_count++) {
        errno = pthread_create(&counter->clerks[counter->clerk_count], NULL, clerk, counter);
        if (errno != 0)
            return FAIL_ERRNO(error, "cannot start a thread");
    }
    return true;
}
