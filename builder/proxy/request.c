#include "builder/proxy/request.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define TOKEN_LETTERS CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~"

/* Headers that are not passed on. We write Host ourselves. The others are meant for the proxy, or
 * could make the connection outlast its one request. */
static const char *const DROPPED[] = {
    "Host", "Connection", "Keep-Alive",     "Proxy-Connection", "Proxy-Authorization",
    "TE",   "Upgrade",    "HTTP2-Settings",
};

/* An empty line without its CR ends the head too, so that such a request is refused at once and
 * does not wait for the time limit. */
size_t request_head_size(const Buf *bytes, size_t seen) {
    const char *text = bytes->data;
    for (size_t at = seen > 2 ? seen : 2; at < bytes->size; at++) {
        if (text[at] != '\n')
            continue;
        const bool follows_lf = text[at - 1] == '\n';
        const bool follows_lf_cr = text[at - 1] == '\r' && text[at - 2] == '\n';
        if (follows_lf || follows_lf_cr)
            return at + 1;
    }
    return 0;
}

static bool is_control(char byte) {
    return ((unsigned char)byte < ' ' && byte != '\t') || byte == '\x7f';
}

static bool split_lines(Pool *pool, const char *head, size_t size, Strings *lines, Error *error) {
    for (size_t start = 0, at = 0; at + 1 < size; at++) {
        if (!is_control(head[at]))
            continue;
        if (head[at] != '\r' || head[at + 1] != '\n')
            return FAIL(error, "the head has a control character, or a line without CR LF");
        const bool is_final_empty_line = at == start && at + 2 == size;
        if (is_final_empty_line && lines->count > 0)
            return true;
        VEC_PUSH(pool, lines, pool_copy(pool, head + start, at - start));
        at++; /* to the LF */
        start = at + 1;
    }
    return FAIL(error, "the head does not end in an empty line");
}

static bool is_request_line(const Strings *words) {
    if (words->count != 3)
        return false;
    const char *method = words->items[0];
    const char *version = words->items[2];
    if (method[strspn(method, CAPITALS "-")] != '\0')
        return false;
    return same(version, "HTTP/1.1") || same(version, "HTTP/1.0");
}

static bool read_first_line(Pool *pool, const char *line, ProxyRequest *request, Error *error) {
    const Strings words = strings_split(pool, line, ' ');
    if (!is_request_line(&words))
        return FAIL(error, "the first line is not that of an HTTP/1 request");
    const char *method = words.items[0];
    const char *target = words.items[1];
    const char *version = words.items[2];
    Url *url = &request->url;

    request->is_tunnel = same(method, "CONNECT");
    if (request->is_tunnel) {
        if (!hosts_parse_tunnel(pool, target, url, error))
            return FAIL_WITHIN(error, "the target");
        return true;
    }

    if (!hosts_parse_url(pool, target, url, error))
        return FAIL_WITHIN(error, "the target");
    if (!same(url->scheme, "http"))
        return FAIL(error, "https needs CONNECT");
    buf_printf(&request->head, "%s %s%s %s\r\nHost: %s\r\n", method, url->path, url->query, version,
               hosts_authority(pool, url));
    return true;
}

/* Some servers read "_" in a header's name as "-", so we judge the name as they would. */
static const char *header_name(Pool *pool, const char *line, size_t size) {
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

static bool parse_padded_number(const char *text, uint64_t *number) {
    const char *rest = NULL;
    if (!text_number(text + strspn(text, " \t"), INT64_MAX, number, &rest))
        return false;
    return rest[strspn(rest, " \t")] == '\0';
}

static bool read_length(const char *value, bool *has_length, ProxyRequest *request, Error *error) {
    if (*has_length || !parse_padded_number(value, &request->body_size))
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
    const char *name = header_name(local, line, size);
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
    if (!split_lines(pool, head, size, &lines, error))
        return false;
    if (!read_first_line(pool, lines.items[0], request, error))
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
