/* Every wait of the proxy is made here, so that each ends as soon as the proxy does. */
#pragma once

#include "base/pool.h"

#include <poll.h>
#include <pthread.h>

#define WAIT_FOREVER UINT64_MAX

typedef struct {
    int stop;          /* an eventfd, readable for good once the proxy ends */
    uint64_t deadline; /* on the clock of clock_ticks */
} Deadline;

Deadline wait_at_most(int stop, uint64_t milliseconds);
/* Fills in `revents`. False, with ETIMEDOUT or ECANCELED in errno, once patience has run out, even
 * if there is something to read: a peer that never pauses must not hold a thread. */
MUST_CHECK bool wait_for_either(struct pollfd pair[2], Deadline deadline);
MUST_CHECK bool wait_for(int fd, short events, Deadline deadline);
/* True if the deadline came before the proxy's end. */
MUST_CHECK bool wait_out(Deadline deadline);

/* Makes an eventfd readable. */
void wait_announce(int event);
void wait_for_thread(pthread_t thread);
