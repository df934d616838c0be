#include "policy/url_patterns.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-_.*"

enum { HTTP_PORT = 80, HTTPS_PORT = 443, ANY_PORT = 0, LONGEST_HOST = 253, MOST_DECODINGS = 4 };

/* A URL or a pattern, cut up before any wildcard is looked at, so that none can cross a cut. */
typedef struct {
    const char *scheme; /* this and the port are NULL if they were not given */
    const char *host;
    const char *port;
    const char *path;
    const char *query;
} Parts;

static char *lowered(Pool *pool, const char *text, size_t size) {
    char *copy = pool_copy(pool, text, size);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

static bool read_address(Pool *pool, const char *text, const char **host, Error *error) {
    struct in6_addr address;
    char *spelled = pool_alloc(pool, INET6_ADDRSTRLEN, 1);
    if (inet_pton(AF_INET6, text, &address) != 1 ||
        !inet_ntop(AF_INET6, &address, spelled, INET6_ADDRSTRLEN))
        return FAIL(error, "its brackets hold no IPv6 address");
    *host = spelled;
    return true;
}

static bool read_name(char *name, const char **host, Error *error) {
    size_t size = strlen(name);
    if (name[strspn(name, HOST_LETTERS)] || name[0] == '.' || strstr(name, ".."))
        return FAIL(error, "its host is no name or address");
    if (size > 0 && name[size - 1] == '.')
        name[--size] = '\0';
    if (size == 0 || size > LONGEST_HOST)
        return FAIL(error, "its host is empty or too long");
    *host = name;
    return true;
}

static bool cut_authority(Pool *pool, char *text, Parts *parts, Error *error) {
    if (strchr(text, '@'))
        return FAIL(error, "it has a user's name before its host");
    char *bracket = text[0] == '[' ? strchr(text, ']') : NULL;
    char *colon = strchr(bracket ? bracket : text, ':');
    if (colon) {
        *colon = '\0';
        parts->port = colon + 1;
    }
    if (!bracket || bracket[1])
        return read_name(text, &parts->host, error);
    *bracket = '\0';
    return read_address(pool, text + 1, &parts->host, error);
}

static bool cut(Pool *pool, const char *text, Parts *parts, Error *error) {
    *parts = (Parts){0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at <= ' ' || *at > '~')
            return FAIL(error, "it has a space, or a character that is not printable ASCII");
    size_t size = strcspn(text, ":/?#");
    if (starts_with(text + size, "://")) {
        parts->scheme = lowered(pool, text, size);
        text += size + strlen("://");
    }
    size = strcspn(text, "/?#");
    const char *path = text + size;
    const char *query = path + strcspn(path, "?#");
    parts->path = pool_copy(pool, path, (size_t)(query - path));
    parts->query = pool_copy(pool, query, strcspn(query, "#"));
    return cut_authority(pool, lowered(pool, text, size), parts, error);
}

static bool is_scheme(const char *text) {
    return text && (same(text, "http") || same(text, "https"));
}

static uint16_t usual_port(const char *scheme) {
    return same(scheme, "http") ? HTTP_PORT : HTTPS_PORT;
}

static bool read_port(const char *text, uint16_t *port, Error *error) {
    uint64_t number = 0;
    const char *rest = NULL;
    if (!text_number(text, UINT16_MAX, &number, &rest) || *rest || number == 0)
        return FAIL(error, "its port is not a number from 1 to 65535");
    *port = (uint16_t)number;
    return true;
}

static bool make_url(const Parts *parts, Url *url, Error *error) {
    uint16_t port = usual_port(parts->scheme);
    if (strchr(parts->host, '*'))
        return FAIL(error, "its host is no name or address");
    if (parts->port && !read_port(parts->port, &port, error))
        return false;
    *url = (Url){parts->scheme, parts->host, port, parts->path, parts->query};
    return true;
}

bool hosts_parse_url(Pool *pool, const char *text, Url *url, Error *error) {
    Parts parts;
    if (!cut(pool, text, &parts, error))
        return false;
    if (!is_scheme(parts.scheme))
        return FAIL(error, "it does not start with http:// or https://");
    if (!*parts.path)
        parts.path = "/";
    return make_url(&parts, url, error);
}

bool hosts_parse_tunnel(Pool *pool, const char *text, Url *url, Error *error) {
    Parts parts;
    if (!cut(pool, text, &parts, error))
        return false;
    if (!parts.port || strpbrk(text, "/?#"))
        return FAIL(error, "it is not host:port");
    parts.scheme = "https";
    parts.path = NULL;
    return make_url(&parts, url, error);
}

static bool has_dot_segment(const char *path) {
    for (const char *at = strpbrk(path, "/\\"); at; at = strpbrk(at + 1, "/\\"))
        if (at[1] == '.' && strchr("/\\;?#", at[1 + strspn(at + 1, ". ")]))
            return true;
    return false;
}

static bool is_plain_text(const char *text) {
    const size_t size = strlen(text);
    for (size_t at = 0; at < size; at++)
        if ((unsigned char)text[at] < ' ')
            return false;
    return text_valid_length(text, size) == size;
}

/* Servers differ in how often they decode, and in whether "\" and ";" end a segment. So a path that
 * any of them might take to climb is not resolved here: it matches no pattern that limits paths. */
static bool may_climb(const char *path) {
    SCOPED_POOL(local);
    for (int round = 0; round < MOST_DECODINGS && !strstr(path, "%00"); round++) {
        const char *decoded = text_percent_decode(local, path);
        if (same(decoded, path))
            return has_dot_segment(path) || !is_plain_text(path);
        path = decoded;
    }
    return true;
}

/* Whether the last label is spelled out, without which the host could be in anyone's domain. */
static bool is_anchored(const char *host) {
    const char *star = strrchr(host, '*');
    return !star || strchr(star, '.');
}

/* Gives a pattern the scheme and path that its short forms stand for. */
static bool complete(const char *text, Parts *parts, Error *error) {
    if (!parts->scheme && (*parts->path || *parts->query))
        return FAIL(error, "it has a path, so it must start with http:// or https://");
    if (same(text, "*"))
        parts->port = "*";
    if (!parts->scheme)
        parts->scheme = parts->port ? "*" : "https";
    if (!*parts->path)
        parts->path = *parts->query ? "/" : "/*";
    return true;
}

static bool read_pattern(Pool *pool, const char *text, Parts *parts, uint16_t *port, Error *error) {
    *port = ANY_PORT;
    if (!cut(pool, text, parts, error) || !complete(text, parts, error))
        return false;
    if (!is_scheme(parts->scheme) && !same(parts->scheme, "*"))
        return FAIL(error, "it does not start with http:// or https://");
    if (!is_anchored(parts->host) && !same(parts->host, "*"))
        return FAIL(error, "its host ends in a wildcard; put a \"/\" before one for paths");
    if (strchr(text, '#') || may_climb(parts->path))
        return FAIL(error, "its path has a dot segment, a fragment or bytes that are not text");
    return !parts->port || same(parts->port, "*") || read_port(parts->port, port, error);
}

bool hosts_check_pattern(const char *pattern, Error *error) {
    SCOPED_POOL(local);
    Parts parts;
    uint16_t port = ANY_PORT;
    return read_pattern(local, pattern, &parts, &port, error) ||
           FAIL_WITHIN(error, "\"%s\" is no network pattern", text_clean(local, pattern));
}

/* Only the star is a wildcard, since URLs have a use of their own for "?" and "[". */
static bool glob_matches(const char *glob, const char *text) {
    SCOPED_POOL(local);
    Buf escaped = buf_new(local);
    for (const char *at = glob; *at; at++) {
        if (strchr("?[\\", *at))
            buf_puts(&escaped, "\\");
        buf_add(&escaped, at, 1);
    }
    return fnmatch(escaped.data, text, 0) == 0;
}

static bool path_matches(const Parts *pattern, const Url *url) {
    if (!url->path)
        return true;
    if (*pattern->query && !glob_matches(pattern->query, url->query))
        return false;
    return same(pattern->path, "/*") ||
           (glob_matches(pattern->path, url->path) && !may_climb(url->path));
}

static Grant grant_of(const char *text, const Url *url) {
    SCOPED_POOL(local);
    Parts pattern;
    uint16_t port = ANY_PORT;
    Error error;
    if (!read_pattern(local, text, &pattern, &port, &error))
        return GRANT_NONE;
    if (!pattern.port)
        port = usual_port(url->scheme);
    if ((port != ANY_PORT && port != url->port) || !glob_matches(pattern.scheme, url->scheme) ||
        !glob_matches(pattern.host, url->host) || !path_matches(&pattern, url))
        return GRANT_NONE;
    return strchr(pattern.host, '*') ? GRANT_BY_WILDCARD : GRANT_BY_NAME;
}

Grant hosts_grant(const Strings *patterns, const Url *url) {
    Grant best = GRANT_NONE;
    EACH (pattern, *patterns) {
        const Grant grant = grant_of(*pattern, url);
        best = grant > best ? grant : best;
    }
    return best;
}

bool hosts_allow_url(const Strings *patterns, const char *url) {
    SCOPED_POOL(local);
    Url parsed;
    Error error;
    return hosts_parse_url(local, url, &parsed, &error) &&
           hosts_grant(patterns, &parsed) != GRANT_NONE;
}

static const char *bracketed(Pool *pool, const char *host) {
    return strchr(host, ':') ? pool_printf(pool, "[%s]", host) : host;
}

const char *hosts_origin(Pool *pool, const Url *url) {
    return pool_printf(pool, "%s://%s:%d", url->scheme, bracketed(pool, url->host), url->port);
}

const char *hosts_authority(Pool *pool, const Url *url) {
    const char *host = bracketed(pool, url->host);
    return url->port == usual_port(url->scheme) ? host
                                                : pool_printf(pool, "%s:%d", host, url->port);
}
