#include "builder/proxy/request.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define TOKEN_LETTERS CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~"

/* These are for the proxy, or could make the connection outlast its one request. */
static const char *const DROPPED[] = {
    "Host", "Connection", "Keep-Alive",     "Proxy-Connection", "Proxy-Authorization",
    "TE",   "Upgrade",    "HTTP2-Settings",
};

/* A bare line feed ends a head too, so that it is refused at once instead of waited for. */
size_t request_head_size(const Buf *bytes, size_t seen) {
    const char *text = bytes->data;
    for (size_t at = seen > 2 ? seen : 2; at < bytes->size; at++)
        if (text[at] == '\n' && text[at - (text[at - 1] == '\r' ? 2 : 1)] == '\n')
            return at + 1;
    return 0;
}

static bool is_control(char byte) {
    return ((unsigned char)byte < ' ' && byte != '\t') || byte == '\x7f';
}

static bool cut_lines(Pool *pool, const char *head, size_t size, Strings *lines, Error *error) {
    for (size_t start = 0, at = 0; at + 1 < size; at++) {
        if (!is_control(head[at]))
            continue;
        if (head[at] != '\r' || head[at + 1] != '\n')
            return FAIL(error, "the head has a control character, or a line without CR LF");
        if (at == start && at + 2 == size && lines->count > 0)
            return true;
        VEC_PUSH(pool, lines, pool_copy(pool, head + start, at - start));
        start = ++at + 1;
    }
    return FAIL(error, "the head does not end in an empty line");
}

static bool read_first_line(Pool *pool, const char *line, ProxyRequest *request, Error *error) {
    const Strings words = strings_split(pool, line, ' ');
    if (words.count != 3 || words.items[0][strspn(words.items[0], CAPITALS "-")] ||
        !(same(words.items[2], "HTTP/1.1") || same(words.items[2], "HTTP/1.0")))
        return FAIL(error, "the first line is not that of an HTTP/1 request");
    Url *url = &request->url;
    request->is_tunnel = same(words.items[0], "CONNECT");
    if (!(request->is_tunnel ? hosts_parse_tunnel : hosts_parse_url)(pool, words.items[1], url,
                                                                     error))
        return FAIL_WITHIN(error, "the target");
    if (request->is_tunnel)
        return true;
    if (!same(url->scheme, "http"))
        return FAIL(error, "https needs CONNECT");
    buf_printf(&request->head, "%s %s%s %s\r\nHost: %s\r\n", words.items[0], url->path, url->query,
               words.items[2], hosts_authority(pool, url));
    return true;
}

/* Some servers read "_" in a name as "-". */
static const char *name_of(Pool *pool, const char *line, size_t size) {
    char *name = pool_copy(pool, line, size);
    for (char *at = strchr(name, '_'); at; at = strchr(at, '_'))
        *at = '-';
    return name;
}

static bool is_dropped(const char *name) {
    for (size_t at = 0; at < LENGTH(DROPPED); at++)
        if (strcasecmp(name, DROPPED[at]) == 0)
            return true;
    return false;
}

static bool read_length(const char *value, bool *has_length, ProxyRequest *request, Error *error) {
    const char *rest = NULL;
    if (*has_length ||
        !text_number(value + strspn(value, " \t"), INT64_MAX, &request->body_size, &rest) ||
        rest[strspn(rest, " \t")])
        return FAIL(error, "Content-Length is not one number");
    *has_length = true;
    buf_printf(&request->head, "Content-Length: %ju\r\n", (uintmax_t)request->body_size);
    return true;
}

static bool read_header(const char *line, bool *has_length, ProxyRequest *request, Error *error) {
    SCOPED_POOL(local);
    const size_t size = strspn(line, TOKEN_LETTERS);
    if (size == 0 || line[size] != ':')
        return FAIL(error, "a header is not \"name: value\" on one line");
    const char *name = name_of(local, line, size);
    if (strcasecmp(name, "Transfer-Encoding") == 0)
        return FAIL(error, "a chunked body cannot go over plain http; send Content-Length");
    if (strcasecmp(name, "Content-Length") == 0)
        return read_length(line + size + 1, has_length, request, error);
    if (!is_dropped(name))
        buf_printf(&request->head, "%s\r\n", line);
    return true;
}

bool request_parse(Pool *pool, const char *head, size_t size, ProxyRequest *request, Error *error) {
    Strings lines = {0};
    bool has_length = false;
    *request = (ProxyRequest){.head = buf_new(pool)};
    if (!cut_lines(pool, head, size, &lines, error) ||
        !read_first_line(pool, lines.items[0], request, error))
        return false;
    if (request->is_tunnel) {
        request->body_size = UINT64_MAX;
        return true;
    }
    for (size_t at = 1; at < lines.count; at++)
        if (!read_header(lines.items[at], &has_length, request, error))
            return false;
    buf_puts(&request->head, "Connection: close\r\n\r\n");
    return true;
}
