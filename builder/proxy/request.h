/* The head of an agent's request. It is read strictly and written anew, so that a server cannot
 * take it to mean anything else than the proxy did. Nothing here does I/O. */
#pragma once

#include "base/buf.h"
#include "policy/url_patterns.h"

enum { REQUEST_LONGEST_HEAD = 32768 };

typedef struct {
    Url url;
    bool is_tunnel;
    Buf head;           /* for the server; empty for a tunnel */
    uint64_t body_size; /* how much may follow it */
} ProxyRequest;

/* How many bytes the head has, with its empty line, or 0 if there is more to come. The first
 * `seen` are known to hold no end. */
size_t request_head_size(const Buf *bytes, size_t seen);
MUST_CHECK bool request_parse(Pool *pool, const char *head, size_t size, ProxyRequest *request,
                              Error *error);
