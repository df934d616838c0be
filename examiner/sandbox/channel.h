/* How the sandbox's processes talk: fixed-size messages with descriptors attached, and payloads for
 * what has no fixed size. A payload is a file in memory, so it can pass through a process without
 * entering that process's memory. Failures leave their cause in errno. */
#pragma once

#include "base/file.h"

enum { CHANNEL_MOST_FDS = 4 };

MUST_CHECK bool channel_open(int *one, int *other);
MUST_CHECK bool channel_send(int channel, const void *message, size_t size, const int *fds,
                             size_t fd_count);
/* Descriptors that were not sent are -1. EPIPE if the other end has closed. */
MUST_CHECK bool channel_receive(int channel, void *message, size_t size, int *fds, size_t fd_count);

/* A payload holds lists of strings, read back in the order in which they were added. */
void payload_add(Buf *payload, const Strings *list);
void payload_add_text(Buf *payload, const char *text);
/* A descriptor for the payload, or -1. */
int payload_seal(const Buf *payload);

typedef struct {
    Buf bytes;
    size_t at;
} Payload;

MUST_CHECK bool payload_open(Pool *pool, int fd, Payload *payload);
MUST_CHECK bool payload_take(Payload *payload, Strings *list);
MUST_CHECK bool payload_take_text(Payload *payload, const char **text);
