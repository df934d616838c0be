/* Every wait in the proxy goes through this module, so that each ends as soon as the
 * proxy stops. */
#pragma once

#include "base/pool.h"

#include <poll.h>
#include <pthread.h>

#define WAIT_FOREVER UINT64_MAX

typedef struct {
    int stop;      /* an eventfd, which stays readable once the proxy stops */
    uint64_t time; /* on the clock of clock_ticks */
} Deadline;

Deadline wait_at_most(int stop, uint64_t milliseconds);
/* Polls two descriptors, and fills in their `revents`. False, with ETIMEDOUT or ECANCELED in errno,
 * once the deadline has passed or the proxy has stopped. That is so even if there is something to
 * read, since a peer that never pauses must not keep a thread for ever. */
MUST_CHECK bool wait_for_either(struct pollfd pair[2], Deadline deadline);
MUST_CHECK bool wait_for(int fd, short events, Deadline deadline);
/* Sleeps until the deadline. False if the proxy stops first. */
MUST_CHECK bool wait_out(Deadline deadline);

/* Makes an eventfd readable. */
void wait_announce(int event);
void wait_for_thread(pthread_t thread);
