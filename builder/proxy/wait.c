#include "builder/proxy/wait.h"

#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <sys/eventfd.h>

Deadline wait_at_most(int stop, uint64_t milliseconds) {
    return (Deadline){.stop = stop, .time = clock_ticks() + milliseconds};
}

bool wait_for_either(struct pollfd pair[2], Deadline deadline) {
    for (uint64_t now = clock_ticks(); now < deadline.time; now = clock_ticks()) {
        struct pollfd all[] = {pair[0], pair[1], {.fd = deadline.stop, .events = POLLIN}};
        const uint64_t left = deadline.time - now;
        const int ready = poll(all, LENGTH(all), left < INT_MAX ? (int)left : INT_MAX);
        if (ready < 0 && errno != EINTR)
            return false;
        if (ready <= 0)
            continue;

        const bool is_stopped = all[2].revents != 0;
        if (is_stopped) {
            errno = ECANCELED;
            return false;
        }
        pair[0] = all[0];
        pair[1] = all[1];
        return true;
    }
    errno = ETIMEDOUT;
    return false;
}

bool wait_for(int fd, short events, Deadline deadline) {
    struct pollfd pair[] = {{.fd = fd, .events = events}, {.fd = -1}};
    return wait_for_either(pair, deadline);
}

bool wait_out(Deadline deadline) {
    if (wait_for(-1, 0, deadline))
        return false;
    return errno == ETIMEDOUT;
}

void wait_announce(int event) {
    if (eventfd_write(event, 1) != 0)
        die("an event was misused");
}

void wait_for_thread(pthread_t thread) {
    if (pthread_join(thread, NULL) != 0)
        die("a thread was misused");
}
