/* Passing bytes from one descriptor to another, for a loop around `poll`.
 *
 * Where the receiver may be slow, keep a Flow for each direction: poll what flow_wanted gives, and
 * call flow_advance when it is ready. Where waiting for the receiver does no harm, poll the source
 * and call flow_copy. The caller owns the descriptors, and decides what an end means. */
#pragma once

#include "base/buf.h"

#include <poll.h>

#define FLOW_UNLIMITED UINT64_MAX

typedef struct {
    int from;
    int to;             /* must be non-blocking */
    bool is_to_socket;  /* if so, a closed peer raises no SIGPIPE */
    Buf held;           /* has been read, and is written before any more is read */
    size_t written;     /* how much of `held` */
    uint64_t allowance; /* how many more bytes may pass; a byte beyond that ends the flow */
    bool is_over;
} Flow;

/* After a failure, the cause is in errno. */
typedef enum { FLOW_OPEN, FLOW_ENDED, FLOW_READ_FAILED, FLOW_WRITE_FAILED } FlowState;

/* Queues bytes as if they had been read, as many as the allowance covers. */
void flow_hold(Flow *flow, const char *bytes, size_t size);
/* What the flow waits for. Once it is over, this is an entry that `poll` ignores. */
struct pollfd flow_wanted(const Flow *flow);
/* Writes once if bytes are held, and otherwise reads once. Any result but FLOW_OPEN ends
 * the flow. */
MUST_CHECK FlowState flow_advance(Flow *flow);

/* Reads once and writes all that it read, however long that takes. `copied` gets the count. */
MUST_CHECK FlowState flow_copy(int from, int to, size_t *copied);

/* Whether a read or write that has just failed should be tried again, judging by errno. */
bool flow_should_retry(void);
