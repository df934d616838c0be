/* How the sandbox's processes talk: fixed-size messages with descriptors attached, and parcels for
 * what has no fixed size. A parcel is a file in memory, so it can pass through a process without
 * entering that process's memory. Failures leave their cause in errno. */
#pragma once

#include "base/file.h"

enum { CHANNEL_MOST_FDS = 4 };

MUST_CHECK bool channel_open(int *one, int *other);
MUST_CHECK bool channel_send(int channel, const void *message, size_t size, const int *fds,
                             size_t fd_count);
/* Descriptors that were not sent are -1. EPIPE if the other end has closed. */
MUST_CHECK bool channel_receive(int channel, void *message, size_t size, int *fds, size_t fd_count);

/* A parcel holds lists of strings, read back in the order in which they were added. */
void parcel_add(Buf *parcel, const Strings *list);
void parcel_add_text(Buf *parcel, const char *text);
/* A descriptor for the parcel, or -1. */
int parcel_seal(const Buf *parcel);

typedef struct {
    Buf bytes;
    size_t at;
} Parcel;

MUST_CHECK bool parcel_open(Pool *pool, int fd, Parcel *parcel);
MUST_CHECK bool parcel_take(Parcel *parcel, Strings *list);
MUST_CHECK bool parcel_take_text(Parcel *parcel, const char **text);
