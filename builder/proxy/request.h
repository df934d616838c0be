/* The head of an agent's HTTP request. It is read strictly and written anew, so that a server
 * cannot understand it differently from the proxy. Nothing here does I/O. */
#pragma once

#include "base/buf.h"
#include "policy/url_patterns.h"

enum { REQUEST_LONGEST_HEAD = 32768 };

typedef struct {
    Url url;
    bool is_tunnel;
    Buf head;           /* for the server; empty for a tunnel */
    uint64_t body_size; /* how many bytes may follow the head */
} ProxyRequest;

/* How many bytes the head has, with its empty line, or 0 if there is more to come. The first
 * `seen` bytes have been searched already. */
size_t request_head_size(const Buf *bytes, size_t seen);
MUST_CHECK bool request_parse(Pool *pool, const char *head, size_t size, ProxyRequest *request,
                              Error *error);
