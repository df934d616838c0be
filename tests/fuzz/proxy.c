/* A request's head, then patterns, one to a line. What a server is sent is one head, which means
 * what was judged. No URL gets past fixed patterns by its spelling, and a pattern that allows one
 * is valid, and allows it however it is spelled. */
#include "builder/proxy/request.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

static Grant grant_of(Pool *pool, const char *pattern, const Url *url) {
    Strings list = {0};
    VEC_PUSH(pool, &list, pattern);
    return hosts_grant(&list, url);
}

static void check_head(Pool *pool, const ProxyRequest *request) {
    const Buf *head = &request->head;
    INVARIANT(strlen(head->data) == head->size && request_head_size(head, 0) == head->size);
    const char *host = strcasestr(head->data, "\nHost:");
    INVARIANT(host && host == strchr(head->data, '\n') && !strcasestr(host + 1, "\nHost:"));
    INVARIANT(!strcasestr(head->data, "\nTransfer-Encoding:"));

    const int method = (int)strcspn(head->data, " ") + 1;
    const char *absolute = pool_printf(pool, "%.*s%s%s", method, head->data,
                                       hosts_origin(pool, &request->url), head->data + method);
    ProxyRequest again;
    Error error;
    INVARIANT(request_parse(pool, absolute, strlen(absolute), &again, &error));
    INVARIANT(fuzz_same(head, &again.head) && again.body_size == request->body_size);
}

static void check_fixed_patterns(Pool *pool, const Url *url) {
    INVARIANT(!strpbrk(url->host, "/\\@?#%* "));
    INVARIANT(grant_of(pool, "*", url) == GRANT_BY_WILDCARD);
    INVARIANT(grant_of(pool, hosts_origin(pool, url), url) == GRANT_BY_NAME);
    if (grant_of(pool, "*://*.example.com/v1/*", url) == GRANT_NONE)
        return;
    INVARIANT(strstr(pool_printf(pool, "%s/", url->host), ".example.com/"));
    if (!url->path)
        return;
    const char *path = pool_printf(pool, "%s/", url->path);
    INVARIANT(starts_with(path, "/v1/") && !strstr(path, "/../") && !strcasestr(path, "/%2e%2e/"));
}

static void check_pattern(Pool *pool, const char *pattern, const Url *url) {
    Error error;
    const bool is_valid = hosts_check_pattern(pattern, &error);
    Strings list = {0};
    VEC_PUSH(pool, &list, pattern);
    const bool is_allowed = hosts_grant(&list, url) != GRANT_NONE;
    INVARIANT(is_valid || !is_allowed);
    if (url->path)
        INVARIANT(is_allowed ==
                  hosts_allow_url(&list, pool_printf(pool, "%s%s%s", hosts_origin(pool, url),
                                                     url->path, url->query)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf bytes = fuzz_buf(pool, data, size);
    const size_t head_size = request_head_size(&bytes, 0);
    ProxyRequest request;
    Error error;
    if (!request_parse(pool, bytes.data, head_size, &request, &error)) {
        INVARIANT(!strpbrk(error.text, "\r\n"));
        return 0;
    }
    if (!request.is_tunnel)
        check_head(pool, &request);
    check_fixed_patterns(pool, &request.url);
    const Strings patterns = strings_split(pool, bytes.data + head_size, '\n');
    EACH (pattern, patterns)
        check_pattern(pool, *pattern, &request.url);
    return 0;
}
