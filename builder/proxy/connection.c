#include "builder/proxy/connection.h"

#include "base/file.h"
#include "builder/proxy/dial.h"
#include "builder/proxy/relay.h"
#include "builder/proxy/request.h"

#include <string.h>

enum { LINGER_MILLISECONDS = 2000, DISCARD_SIZE = 4096 };

#define BAD_REQUEST "400 Bad Request"
#define FORBIDDEN "403 Forbidden"
#define TOO_SLOW "408 Request Timeout"
#define TOO_LONG "431 Request Header Fields Too Large"
#define BAD_GATEWAY "502 Bad Gateway"
#define FULL "503 Service Unavailable"

/* A refusal is short and is the first thing sent, so the socket has room for it. The send can fail
 * only if the agent has left. */
static void refuse(int client, const char *status, const char *reason) {
    SCOPED_POOL(local);
    const char *line = pool_printf(local, "warrant: %s\n", reason);
    const char *answer = pool_printf(local,
                                     "HTTP/1.1 %s\r\nContent-Type: text/plain\r\n"
                                     "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                                     status, strlen(line), line);
    (void)send(client, answer, strlen(answer), MSG_NOSIGNAL);
}

void connection_turn_away(int client) {
    refuse(client, FULL, "too many connections are open");
}

/* In the functions below, `status` is the HTTP status with which a failure is answered. It starts
 * as BAD_REQUEST. */

/* `bytes` also gets whatever has come after the head. */
static bool read_head(const Connection *connection, Buf *bytes, size_t *head_size,
                      const char **status, Error *error) {
    const Deadline deadline = wait_at_most(connection->stop, connection->limits->head_time);
    while (bytes->size < REQUEST_LONGEST_HEAD) {
        if (!wait_for(connection->client, POLLIN, deadline)) {
            *status = TOO_SLOW;
            return FAIL(error, "the head did not come in time");
        }

        const size_t seen = bytes->size;
        const size_t room = REQUEST_LONGEST_HEAD - seen;
        const ssize_t got = recv(connection->client, buf_reserve(bytes, room), room, 0);
        if (got < 0 && flow_should_retry())
            continue;
        if (got <= 0)
            return FAIL(error, "the head is cut short");
        buf_set_size(bytes, seen + (size_t)got);

        *head_size = request_head_size(bytes, seen);
        if (*head_size > 0)
            return true;
    }
    *status = TOO_LONG;
    return FAIL(error, "the head is over %d bytes", REQUEST_LONGEST_HEAD);
}

static bool find_addresses(Pool *pool, const Connection *connection, const Url *url,
                           Addresses *addresses, bool *is_allowed, Error *error) {
    const Grant grant = hosts_grant(&connection->options->patterns, url);
    /* A name that no pattern allows is not even looked up, since a DNS query could carry
     * data out. */
    *is_allowed = grant != GRANT_NONE;
    if (!*is_allowed)
        return FAIL(error, "no network pattern allows this request");

    const Deadline deadline = wait_at_most(connection->stop, connection->limits->dial_time);
    const struct addrinfo *found = NULL;
    if (!dial_look_up(pool, getaddrinfo, url, deadline, &found, error))
        return false;
    *addresses = dial_choose(pool, found, grant);
    *is_allowed = addresses->count > 0;
    if (!*is_allowed)
        return FAIL(error, "a wildcard does not allow an address that is not public");
    return true;
}

static bool open_server(const Connection *connection, const Url *url, int *server,
                        const char **status, Error *error) {
    SCOPED_POOL(local);
    const char *origin = hosts_origin(local, url);
    Addresses addresses = {0};
    bool is_allowed = false;
    const bool is_found = find_addresses(local, connection, url, &addresses, &is_allowed, error);
    if (connection->options->tell)
        connection->options->tell(connection->options->context, origin, is_allowed);

    const Deadline deadline = wait_at_most(connection->stop, connection->limits->dial_time);
    if (is_found && dial_connect(&addresses, deadline, server, error))
        return true;
    *status = is_allowed ? BAD_GATEWAY : FORBIDDEN;
    return FAIL_WITHIN(error, "%s", origin);
}

static bool serve(const Connection *connection, const char **status, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int server = -1;
    Buf bytes = buf_new(local);
    size_t head_size = 0;
    ProxyRequest request;
    if (!read_head(connection, &bytes, &head_size, status, error))
        return false;
    if (!request_parse(local, bytes.data, head_size, &request, error))
        return false;
    if (!open_server(connection, &request.url, &server, status, error))
        return false;

    /* Nothing beyond the declared body goes up, so the agent cannot append a second, unjudged
     * request. */
    Relay relay = {
        .up = {.from = connection->client,
               .to = server,
               .is_to_socket = true,
               .held = request.head,
               .allowance = request.body_size},
        .down = {.from = server,
                 .to = connection->client,
                 .is_to_socket = true,
                 .held = buf_new(local),
                 .allowance = FLOW_UNLIMITED},
        .ends_with_answer = !request.is_tunnel,
        .stop = connection->stop,
        .idle_time = connection->limits->idle_time,
    };
    flow_hold(&relay.up, bytes.data + head_size, bytes.size - head_size);
    if (request.is_tunnel)
        buf_puts(&relay.down.held, "HTTP/1.1 200 Connection established\r\n\r\n");
    relay_run(&relay);
    return true;
}

/* Discards what the agent still sends, for a short while. Closing a socket with unread bytes resets
 * the connection, and the agent could then lose its answer. */
static void linger(const Connection *connection) {
    const Deadline deadline = wait_at_most(connection->stop, LINGER_MILLISECONDS);
    char unwanted[DISCARD_SIZE];
    if (shutdown(connection->client, SHUT_WR) != 0)
        return;
    while (wait_for(connection->client, POLLIN, deadline))
        if (recv(connection->client, unwanted, sizeof unwanted, 0) <= 0)
            return;
}

void connection_serve(const Connection *connection) {
    const char *status = BAD_REQUEST;
    Error error = {0};
    if (!serve(connection, &status, &error))
        refuse(connection->client, status, error.text);
    linger(connection);
}
