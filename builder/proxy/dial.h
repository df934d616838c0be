/* From a URL to a connected socket: call dial_look_up, dial_choose and dial_connect. A name is
 * looked up only once, so that a second answer from DNS cannot swap in an address that was never
 * judged. */
#pragma once

#include "builder/proxy/wait.h"
#include "policy/url_patterns.h"

#include <netdb.h>

typedef VEC(const struct addrinfo *) Addresses;
typedef __typeof__(getaddrinfo) Resolver;

MUST_CHECK bool dial_look_up(Pool *pool, Resolver *resolver, const Url *url, Deadline deadline,
                             const struct addrinfo **found, Error *error);
/* The addresses that the grant allows. Does no I/O. */
Addresses dial_choose(Pool *pool, const struct addrinfo *found, Grant grant);
/* Connects to the first address that answers. The socket is non-blocking. */
MUST_CHECK bool dial_connect(const Addresses *addresses, Deadline deadline, int *fd, Error *error);
