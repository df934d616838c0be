/* A running proxy is only ever asked for a port of 127.0.0.1 that the test holds. Any other host or
 * address goes only to functions that do no I/O. */
#include "builder/proxy/proxy.h"
#include "base/threads.h"
#include "builder/proxy/address.h"
#include "builder/proxy/dial.h"
#include "builder/proxy/request.h"
#include "tests/unit/support.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define ESTABLISHED "HTTP/1.1 200 Connection established\r\n\r\n"
#define TUNNEL "CONNECT SERVER HTTP/1.1\r\n\r\n"

typedef struct {
    int fd;
    struct sockaddr_in address;
    const char *name;
} Port;

static Port exec_server, server, other;
static Pool proxy_pool;
static pthread_mutex_t told_lock = PTHREAD_MUTEX_INITIALIZER;
static Pool told_pool;
static Buf told;

static Port bound_port(void) {
    Port port = {.fd = socket(AF_INET, SOCK_STREAM, 0),
                 .address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    socklen_t size = sizeof port.address;
    ck_assert_int_eq(bind(port.fd, (struct sockaddr *)&port.address, size), 0);
    ck_assert_int_eq(getsockname(port.fd, (struct sockaddr *)&port.address, &size), 0);
    port.name = pool_printf(pool, "127.0.0.1:%d", ntohs(port.address.sin_port));
    return port;
}

static Port listening_port(void) {
    const Port port = bound_port();
    ck_assert_int_eq(listen(port.fd, 8), 0);
    return port;
}

/* With the names of the test's two servers in place of SERVER and OTHER. */
static const char *filled(const char *text) {
    while (strstr(text, "SERVER"))
        text = replaced(text, "SERVER", server.name);
    return strstr(text, "OTHER") ? replaced(text, "OTHER", other.name) : text;
}

static void note(void *context, const char *origin, bool is_allowed) {
    sigset_t mask;
    const bool is_deaf = pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGINT);
    lock_take(&told_lock);
    buf_printf(context, "%c%s%s", is_allowed ? '+' : '-', origin, is_deaf ? "" : " (signals)");
    lock_give(&told_lock);
}

static void assert_told(const char *expected) {
    lock_take(&told_lock);
    ck_assert_str_eq(told.data, filled(expected));
    lock_give(&told_lock);
}

static void release(void *which) {
    pool_release(which);
}

static void start_within(const char *patterns, const ProxyLimits *limits) {
    exec_server = listening_port();
    server = listening_port();
    other = listening_port();
    told = buf_new(&told_pool);
    pool_defer(pool, release, &told_pool);
    pool_defer(pool, release, &proxy_pool);
    const ProxyOptions options = {exec_server.fd, words(filled(patterns)), note, &told};
    ASSERT_OK(proxy_start_within(&proxy_pool, &options, limits, why));
}

static void start(const char *patterns) {
    start_within(patterns, &PROXY_LIMITS);
}

static void say(int fd, const char *text) {
    ck_assert_int_eq(send(fd, text, strlen(text), MSG_NOSIGNAL), (ssize_t)strlen(text));
}

static int ask(const char *request) {
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(
        connect(fd, (struct sockaddr *)&exec_server.address, sizeof exec_server.address), 0);
    say(fd, filled(request));
    return fd;
}

static int answer_call(void) {
    const int fd = accept(server.fd, NULL, NULL);
    ck_assert_int_ge(fd, 0);
    return fd;
}

static void hear(int fd, const char *expected) {
    const size_t size = strlen(expected);
    char *heard = pool_alloc(pool, size + 1, 1);
    ck_assert_int_ge(recv(fd, heard, size, MSG_WAITALL), 0);
    ck_assert_str_eq(heard, expected);
}

static const char *rest_of(int fd) {
    Buf heard = buf_new(pool);
    ck_assert(fd_read(fd, GIB, &heard));
    return heard.data;
}

static void assert_nobody_called(void) {
    struct pollfd ports[] = {{.fd = server.fd, .events = POLLIN},
                             {.fd = other.fd, .events = POLLIN}};
    pool_release(&proxy_pool);
    ck_assert_int_eq(poll(ports, LENGTH(ports), 0), 0);
}

TEST_TIMES(a_tunnel_stays_open_one_way_when_the_other_has_ended, 2) {
    start("https://SERVER/v1/*");
    const int ends[] = {ask(TUNNEL "early"), answer_call()};
    hear(ends[0], ESTABLISHED);
    assert_told("+https://SERVER");
    hear(ends[1], "early");
    ck_assert_int_eq(shutdown(ends[row], SHUT_WR), 0);
    ck_assert_int_eq(*rest_of(ends[!row]), '\0');
    say(ends[!row], "late");
    ck_assert_int_eq(close(ends[!row]), 0);
    ASSERT_HAS(rest_of(ends[row]), "late");
}

TEST(a_tunnel_loses_nothing_when_its_reader_lags) {
    start("SERVER");
    const int agent = ask(TUNNEL);
    const int far = answer_call();
    Buf sent = buf_new(pool);
    for (ssize_t size = 0; size >= 0;) {
        const char *text = repeated(pool_printf(pool, "%zu,", sent.size), 5000);
        size = send(agent, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL);
        buf_add(&sent, text, size > 0 ? (size_t)size : 0);
    }
    ck_assert_int_eq(shutdown(agent, SHUT_WR), 0);
    ck_assert(sent.size > 0 && same(rest_of(far), sent.data));
}

#define RIDER "GET /admin HTTP/1.1\r\n\r\n"

TEST_TIMES(only_one_plain_request_goes_through, 2) {
    start("http://SERVER/v1/*");
    const int agent = ask(pool_printf(
        pool, "POST http://SERVER/v1/a?b HTTP/1.1\r\nHost: OTHER\r\nContent-Length: 4\r\n\r\n%s",
        row ? "bo" : "body" RIDER));
    const int far = answer_call();
    hear(far, filled("POST /v1/a?b HTTP/1.1\r\nHost: SERVER\r\nContent-Length: 4\r\n"
                     "Connection: close\r\n\r\nbo"));
    say(agent, row ? "dy" RIDER : RIDER);
    ck_assert_int_eq(shutdown(agent, SHUT_WR), 0);
    const char *rest = rest_of(far);
    ck_assert_str_eq(rest, "dy");
    say(far, "answer");
    ck_assert_int_eq(close(far), 0);
    rest = rest_of(agent);
    ck_assert_str_eq(rest, "answer");
    assert_told("+http://SERVER");
}

static const struct {
    const char *patterns;
    const char *request;
    const char *told;
    const char *reason;
} FORBIDDEN[] = {
    {"", "CONNECT SERVER", "-https://SERVER", "no network pattern"},
    {"SERVER", "CONNECT OTHER", "-https://OTHER", "no network pattern"},
    {"SERVER", "GET http://OTHER/", "-http://OTHER", "no network pattern"},
    {"http://SERVER/*", "CONNECT SERVER", "-https://SERVER", "no network pattern"},
    {"https://SERVER/*", "GET http://SERVER/", "-http://SERVER", "no network pattern"},
    {"http://SERVER/v1/*", "GET http://SERVER/v1/%2e%2e/", "-http://SERVER", "no network pattern"},
    {"*", "CONNECT SERVER", "-https://SERVER", "not public"},
    {"* SERVER", "GET http://OTHER/", "-http://OTHER", "not public"},
};

TEST_EACH(a_refusal_is_one_line_and_reaches_no_server, FORBIDDEN) {
    start(FORBIDDEN[row].patterns);
    const int agent = ask(pool_printf(pool, "%s HTTP/1.1\r\n\r\n", FORBIDDEN[row].request));
    hear(agent, "HTTP/1.1 403 ");
    const char *body = strstr(rest_of(agent), "\r\n\r\nwarrant: ");
    ck_assert(body && strcspn(body + 4, "\n") == strlen(body + 4) - 1);
    ASSERT_HAS(body, FORBIDDEN[row].reason);
    assert_told(FORBIDDEN[row].told);
    assert_nobody_called();
}

TEST(a_server_that_is_down_is_not_a_refusal) {
    start("127.0.0.1:*");
    other = bound_port();
    hear(ask("CONNECT OTHER HTTP/1.1\r\n\r\n"), "HTTP/1.1 502 ");
    assert_told("+https://OTHER");
}

TEST(a_head_must_be_short_and_sound) {
    start("SERVER");
    hear(ask(pool_printf(pool, "GET http://SERVER/ HTTP/1.1\r\nA: %s\r\n\r\n",
                         repeated("a", REQUEST_LONGEST_HEAD))),
         "HTTP/1.1 431 ");
    hear(ask("GET http://SERVER/ HTTP/1.1\n\n"), "HTTP/1.1 400 ");
    assert_nobody_called();
}

TEST(a_head_that_never_ends_is_given_up) {
    ProxyLimits limits = PROXY_LIMITS;
    limits.head_time = 1;
    start_within("SERVER", &limits);
    hear(ask("CONNECT SERVER"), "HTTP/1.1 408 ");
}

TEST(a_silent_tunnel_is_given_up) {
    ProxyLimits limits = PROXY_LIMITS;
    limits.idle_time = 1;
    start_within("SERVER", &limits);
    (void)ask(TUNNEL);
    ck_assert_int_eq(*rest_of(answer_call()), '\0');
}

TEST(a_full_proxy_turns_connections_away_until_one_ends) {
    ProxyLimits limits = PROXY_LIMITS;
    limits.connections = 1;
    start_within("SERVER", &limits);
    const int first = ask(TUNNEL);
    hear(first, ESTABLISHED);
    hear(ask(""), "HTTP/1.1 503 ");
    ck_assert(close(first) == 0 && close(answer_call()) == 0);
    for (char status[sizeof "HTTP/1.1 200"] = ""; !same(status, "HTTP/1.1 200");) {
        SCOPED_FD int next = ask(TUNNEL);
        ck_assert_int_gt(recv(next, status, sizeof status - 1, MSG_WAITALL), 0);
    }
}

TEST(after_a_burst_connections_are_spaced) {
    const ProxyLimits limits = {.burst = 2, .interval = 10};
    static const uint64_t comes[] = {100, 100, 100, 110, 900, 900, 900};
    static const uint64_t enters[] = {100, 100, 110, 120, 900, 900, 910};
    uint64_t booked = 0;
    for (size_t at = 0; at < LENGTH(comes); at++)
        ck_assert_uint_eq(proxy_book_turn(&limits, &booked, comes[at]), enters[at]);
}

static int count_descriptors(int without_flags) {
    int count = 0;
    for (int fd = 0; fd < 256; fd++) {
        const int flags = fcntl(fd, F_GETFD);
        count += flags >= 0 && !(flags & without_flags);
    }
    return count;
}

TEST(no_descriptor_is_inherited_or_outlasts_the_pool) {
    enum { THE_TESTS_OWN = 5 };
    const int open = count_descriptors(0);
    const int inherited = count_descriptors(FD_CLOEXEC);
    start("SERVER");
    const int silent = ask("");
    const int ends[] = {ask(TUNNEL), answer_call(), silent};
    hear(ends[0], ESTABLISHED);
    ck_assert_int_eq(count_descriptors(FD_CLOEXEC), inherited + THE_TESTS_OWN);
    pool_release(&proxy_pool);
    ck_assert_int_eq(count_descriptors(0), open + THE_TESTS_OWN);
    ck_assert(!*rest_of(ends[0]) && !*rest_of(ends[1]));
}

TEST(a_bad_pattern_starts_nothing) {
    const ProxyOptions options = {.listener = listening_port().fd, .patterns = words("a.test*")};
    ASSERT_REFUSED(proxy_start(&proxy_pool, &options, why), "no network pattern");
    pool_release(&proxy_pool);
    ck_assert_int_eq(fcntl(options.listener, F_GETFD), -1);
}

static int never_resolve(const char *host, const char *port, const struct addrinfo *hints,
                         struct addrinfo **found) {
    (void)host, (void)port, (void)hints, (void)found;
    return pause();
}

TEST(a_lookup_that_hangs_ends_with_the_proxy) {
    const Deadline stopped = {eventfd(1, EFD_CLOEXEC), WAIT_FOREVER};
    const Url url = {.host = "127.0.0.1", .port = 1};
    const struct addrinfo *found = NULL;
    ASSERT_REFUSED(dial_look_up(pool, never_resolve, &url, stopped, &found, why), "gave up");
}

static struct sockaddr *address_of(const char *text) {
    struct sockaddr_in *four = POOL_NEW(pool, struct sockaddr_in);
    struct sockaddr_in6 *six = POOL_NEW(pool, struct sockaddr_in6);
    four->sin_family = AF_INET;
    six->sin6_family = AF_INET6;
    if (inet_pton(AF_INET, text, &four->sin_addr) == 1)
        return (struct sockaddr *)four;
    ck_assert_int_eq(inet_pton(AF_INET6, text, &six->sin6_addr), 1);
    return (struct sockaddr *)six;
}

TEST(only_addresses_of_the_internet_are_public) {
    const Strings public = words("1.0.0.0 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 "
                                 "172.32.0.0 198.20.0.0 223.255.255.255 2001:200:: 2600::1 "
                                 "::ffff:11.0.0.0 64:ff9b::11.0.0.0");
    const Strings special =
        words("0.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.9.9.9 169.254.0.1 172.16.0.0 "
              "172.31.255.255 192.0.0.1 192.168.0.1 198.19.0.0 224.0.0.1 255.255.255.255 :: ::1 "
              "fe80::1 fd00::1 ff02::1 ::ffff:127.0.0.1 ::11.0.0.0 64:ff9b::10.0.0.1 64:ff9b:1::1 "
              "2002:7f00:1:: 2001::1 2001:db8::1");
    EACH (text, public)
        ck_assert_msg(address_is_public(address_of(*text)), "%s", *text);
    EACH (text, special)
        ck_assert_msg(!address_is_public(address_of(*text)), "%s", *text);
}

TEST(a_wildcard_keeps_only_the_public_addresses_of_a_name) {
    struct addrinfo last = {.ai_addr = address_of("::1")};
    struct addrinfo public = {.ai_addr = address_of("11.0.0.0"), .ai_next = &last};
    const struct addrinfo first = {.ai_addr = address_of("10.0.0.0"), .ai_next = &public};
    const Addresses chosen = dial_choose(pool, &first, GRANT_BY_WILDCARD);
    ck_assert(chosen.count == 1 && chosen.items[0] == &public);
    ck_assert_uint_eq(dial_choose(pool, &first, GRANT_BY_NAME).count, 3);
    ck_assert_uint_eq(dial_choose(pool, &first, GRANT_NONE).count, 0);
}

#define POST "POST http://a.test/ HTTP/1.1\r\n"

static const Example BAD_HEADS[] = {
    {"GET / HTTP/1.1\r\n", "the target"},
    {"GET https://a.test/ HTTP/1.1\r\n", "needs CONNECT"},
    {"GET http://a.test/\r\n", "first line"},
    {"PRI * HTTP/2.0\r\n", "first line"},
    {"connect http://a.test/ HTTP/1.1\r\n", "first line"},
    {"CONNECT a.test HTTP/1.1\r\n", "host:port"},
    {"CONNECT a.test:443/ HTTP/1.1\r\n", "host:port"},
    {POST "Transfer-Encoding: chunked\r\n", "chunked"},
    {POST "transfer_encoding: chunked\r\n", "chunked"},
    {POST "Content-Length: 1\r\ncontent-length: 1\r\n", "one number"},
    {POST "Content-Length: -1\r\n", "one number"},
    {POST "Content-Length: 1, 2\r\n", "one number"},
    {POST "Content-Length: 18446744073709551617\r\n", "one number"},
    {POST "Content-Length : 1\r\n", "name: value"},
    {POST "A: b\r\n Host: c\r\n", "name: value"},
    {POST "A: b\nHost: c\r\n", "control character"},
    {POST "A: b\rHost: c\r\n", "control character"},
};

TEST_EACH(a_head_that_could_be_read_in_two_ways_is_refused, BAD_HEADS) {
    const char *head = pool_printf(pool, "%s\r\n", BAD_HEADS[row].given);
    ProxyRequest request;
    ASSERT_REFUSED(request_parse(pool, head, strlen(head), &request, why), BAD_HEADS[row].expected);
}

TEST(a_server_gets_no_header_that_was_for_the_proxy) {
    const char *head = "GET http://A.test:80?q#f HTTP/1.1\r\nhost: b.test\r\nUpgrade: h2c\r\n"
                       "Connection: keep-alive\r\nProxy-Authorization: x\r\nAccept: */*\r\n\r\n";
    ProxyRequest request;
    ASSERT_OK(request_parse(pool, head, strlen(head), &request, why));
    ck_assert_str_eq(request.head.data, "GET /?q HTTP/1.1\r\nHost: a.test\r\nAccept: */*\r\n"
                                        "Connection: close\r\n\r\n");
    ck_assert_uint_eq(request.body_size, 0);
}

TEST(the_end_of_a_head_is_found_wherever_it_is_split) {
    const Buf bytes = buf_of(POST "\r\nbody\r\n\r\n");
    for (size_t seen = 0; seen < strlen(POST "\r\n"); seen++)
        ck_assert_uint_eq(request_head_size(&bytes, seen), strlen(POST "\r\n"));
}
