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
    WORKER_COUNT = 8,
    MOST_REQUESTS = 20000,
    GAP_MILLISECONDS = 10,
    READ_TIMEOUT_SECONDS = 10,
    STATUS_REFUSED = 2
};

typedef struct {
    int listener;
    RpcClient client;
    RequestCheck *check_request;
    pthread_t workers[WORKER_COUNT];
    size_t worker_count;
    atomic_bool is_closing;
    pthread_mutex_t command_lock; /* held while any command but a hook runs */
    pthread_mutex_t lock;         /* guards the two that follow */
    uint64_t next_start;          /* the earliest time for the next request, by clock_ticks */
    size_t requests;
} RpcServer;

/* An agent that asks too fast is made to wait. One that asks too often in all is refused, since
 * most requests add to the ledger. */
static bool admit(RpcServer *server, Error *error) {
    lock_take(&server->lock);
    const uint64_t now = clock_ticks();
    const uint64_t start = server->next_start > now ? server->next_start : now;
    server->requests++;
    const bool is_admitted = server->requests <= MOST_REQUESTS;
    server->next_start = start + GAP_MILLISECONDS;
    lock_give(&server->lock);

    (void)poll(NULL, 0, (int)(start - now));
    if (!is_admitted)
        return FAIL(error, "this run is past its limit of %d requests", MOST_REQUESTS);
    return true;
}

static bool read_request(Pool *pool, int connection, Strings *words, Buf *input) {
    Buf request = buf_new(pool);
    if (!fd_read(connection, WIRE_LARGEST_REQUEST, &request))
        return false;
    return wire_read_request(&request, words, input);
}

static bool answer(Pool *pool, RpcServer *server, int connection, Reply *reply, Error *error) {
    Strings words;
    Strings checked;
    Buf input;
    if (!admit(server, error))
        return false;
    if (!read_request(pool, connection, &words, &input))
        return FAIL(error, "the request is malformed, too large or too slow");
    if (!server->check_request(pool, &words, &checked, error))
        return false;

    /* Commands run one at a time, except for hooks. Even `ask` must wait: if it ran during a
     * `verify`, the number of its ledger entry would tell the agent when a hidden check
     * had failed. */
    const bool must_wait = !same(checked.items[0], "hook");
    bool is_answered = false;
    if (must_wait)
        lock_take(&server->command_lock);
    if (!server->is_closing)
        is_answered = rpc_call(pool, &server->client, &checked, &input, reply, error);
    if (must_wait)
        lock_give(&server->command_lock);

    /* The agent sees our error, so the one from rpc_call is replaced. */
    if (!is_answered)
        return FAIL(error, "the examiner could not answer");
    return true;
}

static void serve(RpcServer *server, int connection) {
    SCOPED_POOL(local);
    const struct timeval timeout = {.tv_sec = READ_TIMEOUT_SECONDS};
    Reply reply;
    Error error;
    if (setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0)
        return;
    if (!answer(local, server, connection, &reply, &error)) {
        reply = (Reply){.status = STATUS_REFUSED, .out = buf_new(local), .err = buf_new(local)};
        buf_printf(&reply.err, "warrant: %s\n", text_clean(local, error.text));
    }

    const Buf bytes = wire_reply(local, &reply);
    /* An agent that has hung up needs no answer. One that does not read holds up only itself. */
    const bool is_sent = fd_write(connection, bytes.data, bytes.size);
    (void)is_sent;
}

static void *run_worker(void *thing) {
    RpcServer *server = thing;
    /* Signals are left to the main thread. */
    sigset_t all;
    if (sigfillset(&all) != 0)
        die("cannot handle signals");
    if (pthread_sigmask(SIG_BLOCK, &all, NULL) != 0)
        die("cannot handle signals");

    while (!server->is_closing) {
        SCOPED_FD int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0)
            serve(server, connection);
        else if (!server->is_closing)
            (void)poll(NULL, 0, GAP_MILLISECONDS);
    }
    return NULL;
}

static void close_server(void *thing) {
    RpcServer *server = thing;
    server->is_closing = true;
    (void)shutdown(server->listener, SHUT_RDWR); /* wakes the workers that wait in accept4 */
    for (size_t i = 0; i < server->worker_count; i++)
        if (pthread_join(server->workers[i], NULL) != 0)
            die("cannot wait for a thread");
    fd_close(&server->listener);
}

bool rpc_server_open(Pool *pool, int listener, const RpcClient *client, RequestCheck *check_request,
                     Error *error) {
    RpcServer *server = POOL_NEW(pool, RpcServer);
    *server = (RpcServer){.listener = listener,
                          .client = *client,
                          .check_request = check_request,
                          .command_lock = PTHREAD_MUTEX_INITIALIZER,
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    pool_defer(pool, close_server, server);
    for (; server->worker_count < WORKER_COUNT; server->worker_count++) {
        errno = pthread_create(&server->workers[server->worker_count], NULL, run_worker, server);
        if (errno != 0)
            return FAIL_ERRNO(error, "cannot start a thread");
    }
    return true;
}
