/* The agent's only way out of its cell: an HTTP proxy for the hosts that are listed. */
#pragma once

#include "base/error.h"
#include "builder/proxy/options.h"

/* Serves on threads of its own. When the pool ends, it closes every connection and waits for the
 * threads. */
MUST_CHECK bool proxy_start(Pool *pool, const ProxyOptions *options, Error *error);

/* The limits that proxy_start uses. */
extern const ProxyLimits PROXY_LIMITS;

MUST_CHECK bool proxy_start_within(Pool *pool, const ProxyOptions *options,
                                   const ProxyLimits *limits, Error *error);
/* The rate limit. Counts a connection that arrives at `now`, and returns when it may be accepted.
 * `booked` is the time by which all connections so far will have had an interval each. It starts as
 * 0, and the caller keeps it between calls. */
uint64_t proxy_book_turn(const ProxyLimits *limits, uint64_t *booked, uint64_t now);
