#include "builder/proxy/relay.h"

#include "builder/proxy/wait.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

/* Advances a flow, and passes the end of its input on to the receiver. */
static FlowState advance(Flow *flow) {
    const FlowState state = flow_advance(flow);
    if (state == FLOW_ENDED)
        (void)shutdown(flow->to, SHUT_WR); /* if that peer is gone, the other flow finds out */
    return state;
}

/* False if the relay must stop. A failed write does not stop it: a server may answer and hang up
 * before it has read the whole request, and its answer must still get through. */
static bool advance_up(Flow *up) {
    return advance(up) != FLOW_READ_FAILED;
}

/* False if the relay must stop. */
static bool advance_down(Flow *down) {
    const FlowState state = advance(down);
    return state == FLOW_OPEN || state == FLOW_ENDED;
}

/* The peers have already chosen how to split their data, so Nagle's algorithm would only add delay.
 * If this fails, the connection is just slower. */
static void send_without_delay(int fd) {
    const int yes = 1;
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
}

static bool is_finished(const Relay *relay) {
    return relay->down.is_over && (relay->up.is_over || relay->ends_with_answer);
}

void relay_run(Relay *relay) {
    enum { UP, DOWN };
    send_without_delay(relay->up.to);
    send_without_delay(relay->down.to);

    while (!is_finished(relay)) {
        struct pollfd events[] = {
            [UP] = flow_wanted(&relay->up), [DOWN] = flow_wanted(&relay->down)};
        if (!wait_for_either(events, wait_at_most(relay->stop, relay->idle_time)))
            return;
        if (events[UP].revents && !advance_up(&relay->up))
            return;
        if (events[DOWN].revents && !advance_down(&relay->down))
            return;
    }
}
