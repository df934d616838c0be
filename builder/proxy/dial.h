/* From a URL to a connected socket. A name is looked up once, so that the addresses that are judged
 * are the ones that are connected to. */
#pragma once

#include "builder/proxy/wait.h"
#include "policy/url_patterns.h"

#include <netdb.h>

typedef VEC(const struct addrinfo *) Addresses;
typedef __typeof__(getaddrinfo) Resolver;

MUST_CHECK bool dial_look_up(Pool *pool, Resolver *resolver, const Url *url, Deadline deadline,
                             const struct addrinfo **found, Error *error);
/* Those that the grant allows. Does no I/O. */
Addresses dial_choose(Pool *pool, const struct addrinfo *found, Grant grant);
/* To the first that answers. The socket does not block. */
MUST_CHECK bool dial_connect(const Addresses *addresses, Deadline deadline, int *fd, Error *error);
