#include "base/flow.h"

#include "base/file.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BLOCK_SIZE = 64 * 1024 };

bool flow_should_retry(void) {
    return errno == EAGAIN || errno == EINTR;
}

/* `size` may be 0 while the flow stays open. */
static FlowState read_block(int from, char block[static BLOCK_SIZE], size_t *size) {
    const ssize_t count = read(from, block, BLOCK_SIZE);
    *size = 0;
    if (count == 0)
        return FLOW_ENDED;
    if (count < 0 && !flow_should_retry())
        return FLOW_READ_FAILED;
    if (count > 0)
        *size = (size_t)count;
    return FLOW_OPEN;
}

void flow_hold(Flow *flow, const char *bytes, size_t size) {
    if (size > flow->allowance)
        size = (size_t)flow->allowance;
    buf_add(&flow->held, bytes, size);
    flow->allowance -= size;
}

static FlowState fill(Flow *flow) {
    char block[BLOCK_SIZE];
    size_t size = 0;
    const FlowState state = read_block(flow->from, block, &size);
    if (size == 0)
        return state;
    if (flow->allowance == 0)
        return FLOW_ENDED;
    flow_hold(flow, block, size);
    return FLOW_OPEN;
}

static FlowState drain(Flow *flow) {
    const char *bytes = flow->held.data + flow->written;
    const size_t size = flow->held.size - flow->written;
    const ssize_t count = flow->is_to_socket ? send(flow->to, bytes, size, MSG_NOSIGNAL)
                                             : write(flow->to, bytes, size);
    if (count < 0)
        return flow_should_retry() ? FLOW_OPEN : FLOW_WRITE_FAILED;

    flow->written += (size_t)count;
    if (flow->written == flow->held.size) {
        flow->written = 0;
        buf_set_size(&flow->held, 0);
    }
    return FLOW_OPEN;
}

struct pollfd flow_wanted(const Flow *flow) {
    /* Asking for no events would not do, because poll reports a hang-up whether asked or not. */
    if (flow->is_over)
        return (struct pollfd){.fd = -1};
    if (flow->held.size > 0)
        return (struct pollfd){.fd = flow->to, .events = POLLOUT};
    return (struct pollfd){.fd = flow->from, .events = POLLIN};
}

FlowState flow_advance(Flow *flow) {
    const FlowState state = flow->held.size > 0 ? drain(flow) : fill(flow);
    flow->is_over = state != FLOW_OPEN;
    return state;
}

FlowState flow_copy(int from, int to, size_t *copied) {
    char block[BLOCK_SIZE];
    const FlowState state = read_block(from, block, copied);
    if (!fd_write(to, block, *copied))
        return FLOW_WRITE_FAILED;
    return state;
}
