/* Which URLs a list of patterns allows. A pattern is a URL with wildcards, as a contract writes one
 * ("https://api.example.com/v1/..."), or a host alone, with or without a port. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Fails, with the cause, if this is no pattern. */
MUST_CHECK bool hosts_check_pattern(const char *pattern, Error *error);
bool hosts_allow_url(const Strings *patterns, const char *url);

/* A URL in the one spelling in which it is both judged and used. */
typedef struct {
    const char *scheme; /* "http" or "https" */
    const char *host;   /* in lower case, with no final dot; an IPv6 address has no brackets */
    uint16_t port;
    const char *path;  /* NULL for a tunnel, whose paths cannot be seen */
    const char *query; /* from its "?", or empty */
} Url;

/* Ascending. Only a host that a pattern names exactly may have an address that is not public. */
typedef enum { GRANT_NONE, GRANT_BY_WILDCARD, GRANT_BY_NAME } Grant;

MUST_CHECK bool hosts_parse_url(Pool *pool, const char *text, Url *url, Error *error);
/* The "host:port" of a CONNECT, which counts as https. */
MUST_CHECK bool hosts_parse_tunnel(Pool *pool, const char *text, Url *url, Error *error);
/* What is no pattern allows nothing. */
Grant hosts_grant(const Strings *patterns, const Url *url);
/* "scheme://host:port". */
const char *hosts_origin(Pool *pool, const Url *url);
/* As in a Host header: without the port if that is the scheme's. */
const char *hosts_authority(Pool *pool, const Url *url);
