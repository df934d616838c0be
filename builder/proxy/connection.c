#include "builder/proxy/connection.h"

#include "base/file.h"
#include "builder/proxy/dial.h"
#include "builder/proxy/relay.h"
#include "builder/proxy/request.h"

#include <string.h>

enum { PARTING_TIME = 2000, PORTION = 4096 };

#define BAD_REQUEST "400 Bad Request"
#define FORBIDDEN "403 Forbidden"
#define TOO_SLOW "408 Request Timeout"
#define TOO_LONG "431 Request Header Fields Too Large"
#define BAD_GATEWAY "502 Bad Gateway"
#define FULL "503 Service Unavailable"

/* The status to answer with, beside an Error that has the line. */
#define FAIL_WITH(status, which, failure) (*(status) = (which), failure)

/* It is the first thing sent, and short, so the socket has room unless the agent has left. */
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

/* Whatever came after the head is in `bytes` too. */
static bool read_head(const Connection *visit, Buf *bytes, size_t *size, const char **status,
                      Error *error) {
    const Deadline deadline = wait_at_most(visit->stop, visit->limits->head_time);
    while (bytes->size < REQUEST_LONGEST_HEAD) {
        const size_t seen = bytes->size;
        const size_t room = REQUEST_LONGEST_HEAD - seen;
        if (!wait_for(visit->client, POLLIN, deadline))
            return FAIL_WITH(status, TOO_SLOW, FAIL(error, "the head did not come in time"));
        const ssize_t got = recv(visit->client, buf_reserve(bytes, room), room, 0);
        if (got < 0 && flow_should_retry())
            continue;
        if (got <= 0)
            return FAIL(error, "the head is cut short");
        buf_set_size(bytes, seen + (size_t)got);
        *size = request_head_size(bytes, seen);
        if (*size > 0)
            return true;
    }
    return FAIL_WITH(status, TOO_LONG,
                     FAIL(error, "the head is over %d bytes", REQUEST_LONGEST_HEAD));
}

/* A name that no pattern allows is not looked up: the lookup itself would carry it outside. */
static bool find_addresses(Pool *pool, const Connection *visit, const Url *url,
                           Addresses *addresses, bool *is_allowed, Error *error) {
    const Grant grant = hosts_grant(&visit->options->patterns, url);
    const struct addrinfo *found = NULL;
    *is_allowed = grant != GRANT_NONE;
    if (!*is_allowed)
        return FAIL(error, "no network pattern allows this request");
    if (!dial_look_up(pool, getaddrinfo, url, wait_at_most(visit->stop, visit->limits->dial_time),
                      &found, error))
        return false;
    *addresses = dial_choose(pool, found, grant);
    *is_allowed = addresses->count > 0;
    return *is_allowed || FAIL(error, "a wildcard does not allow an address that is not public");
}

static bool open_server(const Connection *visit, const Url *url, int *server, const char **status,
                        Error *error) {
    SCOPED_POOL(local);
    const char *origin = hosts_origin(local, url);
    Addresses addresses = {0};
    bool is_allowed = false;
    const bool is_found = find_addresses(local, visit, url, &addresses, &is_allowed, error);
    if (visit->options->tell)
        visit->options->tell(visit->options->context, origin, is_allowed);
    const Deadline deadline = wait_at_most(visit->stop, visit->limits->dial_time);
    if (is_found && dial_connect(&addresses, deadline, server, error))
        return true;
    *status = is_allowed ? BAD_GATEWAY : FORBIDDEN;
    return FAIL_WITHIN(error, "%s", origin);
}

static bool serve(const Connection *visit, const char **status, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int server = -1;
    Buf bytes = buf_new(local);
    size_t size = 0;
    ProxyRequest request;
    if (!read_head(visit, &bytes, &size, status, error) ||
        !request_parse(local, bytes.data, size, &request, error) ||
        !open_server(visit, &request.url, &server, status, error))
        return false;
    Relay relay = {
        .up = {.from = visit->client,
               .to = server,
               .is_to_socket = true,
               .held = request.head,
               .allowance = request.body_size},
        .down = {.from = server,
                 .to = visit->client,
                 .is_to_socket = true,
                 .held = buf_new(local),
                 .allowance = FLOW_UNLIMITED},
        .ends_with_answer = !request.is_tunnel,
        .stop = visit->stop,
        .idle_time = visit->limits->idle_time,
    };
    flow_hold(&relay.up, bytes.data + size, bytes.size - size);
    if (request.is_tunnel)
        buf_puts(&relay.down.held, "HTTP/1.1 200 Connection established\r\n\r\n");
    relay_run(&relay);
    return true;
}

/* Closing a socket with bytes unread resets it, and the agent could lose its answer. */
static void part(const Connection *visit) {
    const Deadline deadline = wait_at_most(visit->stop, PARTING_TIME);
    char unwanted[PORTION];
    bool is_open = shutdown(visit->client, SHUT_WR) == 0;
    while (is_open && wait_for(visit->client, POLLIN, deadline))
        is_open = recv(visit->client, unwanted, sizeof unwanted, 0) > 0;
}

void connection_serve(const Connection *visit) {
    const char *status = BAD_REQUEST;
    Error error = {0};
    if (!serve(visit, &status, &error))
        refuse(visit->client, status, error.text);
    part(visit);
}
