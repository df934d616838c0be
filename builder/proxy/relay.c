#include "builder/proxy/relay.h"

#include "builder/proxy/wait.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

enum { PORTION = 65536 };

void relay_hold(Flow *flow, const char *bytes, size_t size) {
    const size_t taken = size < flow->allowance ? size : (size_t)flow->allowance;
    buf_add(&flow->held, bytes, taken);
    flow->allowance -= taken;
}

/* These two are false if their socket is broken. */
static bool fill(Flow *flow) {
    char bytes[PORTION];
    const ssize_t size = recv(flow->from, bytes, sizeof bytes, 0);
    if (size < 0)
        return wait_would_help();
    relay_hold(flow, bytes, (size_t)size);
    flow->is_over = flow->held.size == 0;
    if (flow->is_over)
        (void)shutdown(flow->to, SHUT_WR); /* If that peer is gone, the other flow finds out. */
    return true;
}

static bool drain(Flow *flow) {
    const ssize_t size = send(flow->to, flow->held.data + flow->written,
                              flow->held.size - flow->written, MSG_NOSIGNAL);
    if (size < 0)
        return wait_would_help();
    flow->written += (size_t)size;
    if (flow->written == flow->held.size) {
        flow->written = 0;
        buf_set_size(&flow->held, 0);
    }
    return true;
}

/* A flow that is over names no socket, since poll reports a hang-up whether asked or not. */
static struct pollfd need_of(const Flow *flow) {
    if (flow->is_over)
        return (struct pollfd){.fd = -1};
    return flow->held.size > 0 ? (struct pollfd){.fd = flow->to, .events = POLLOUT}
                               : (struct pollfd){.fd = flow->from, .events = POLLIN};
}

/* A server may answer and hang up before it has read all: its answer must still get through. */
static bool advance_up(Flow *up) {
    if (up->held.size == 0)
        return fill(up);
    up->is_over = !drain(up);
    return true;
}

static bool advance_down(Flow *down) {
    return down->held.size == 0 ? fill(down) : drain(down);
}

/* The peers have chosen their packets already. If this fails, they are only slower. */
static void send_at_once(int fd) {
    const int yes = 1;
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
}

void relay_run(Relay *relay) {
    send_at_once(relay->up.to);
    send_at_once(relay->down.to);
    while (!relay->down.is_over || !(relay->up.is_over || relay->ends_with_answer)) {
        struct pollfd needs[] = {need_of(&relay->up), need_of(&relay->down)};
        if (!wait_for_either(needs, wait_at_most(relay->stop, relay->idle_time)) ||
            (needs[0].revents && !advance_up(&relay->up)) ||
            (needs[1].revents && !advance_down(&relay->down)))
            return;
    }
}
