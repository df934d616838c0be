#include "examiner/sandbox/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define LARGEST_PAYLOAD GIB

/* Room for an SCM_RIGHTS control message, aligned as its header must be. */
typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(CHANNEL_MOST_FDS * sizeof(int))];
} Rights;

bool channel_open(int *one, int *other) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *one = ends[0];
    *other = ends[1];
    return true;
}

bool channel_send(int channel, const void *message, size_t size, const int *fds, size_t fd_count) {
    const union {
        const void *given;
        void *as_iovec_wants;
    } bytes = {message};
    Rights rights = {.room = {0}};
    struct iovec part = {bytes.as_iovec_wants, size};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    if (fd_count > CHANNEL_MOST_FDS)
        die("too many descriptors for one message");
    if (fd_count > 0) {
        rights.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(fd_count * sizeof(int)),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS};
        memcpy(rights.room + CMSG_LEN(0), fds, fd_count * sizeof(int));
        packet.msg_control = &rights;
        packet.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) == (ssize_t)size;
}

/* Hands over the first `wanted` descriptors of a whole message, and closes all the others. */
static void take_descriptors(const Rights *rights, size_t sent, bool is_whole, int *fds,
                             size_t wanted) {
    for (size_t i = 0; i < CHANNEL_MOST_FDS; i++) {
        int fd = -1;
        if (i < sent)
            memcpy(&fd, rights->room + CMSG_LEN(0) + i * sizeof(int), sizeof fd);
        if (!is_whole || i >= wanted)
            fd_close(&fd);
        if (i < wanted)
            fds[i] = fd;
    }
}

bool channel_receive(int channel, void *message, size_t size, int *fds, size_t fd_count) {
    Rights rights = {.room = {0}};
    struct iovec part = {message, size};
    struct msghdr packet = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    ssize_t received = 0;
    /* A peer that closes with something unread causes one ECONNRESET, ahead of what it had sent. */
    do
        received = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
    while (received < 0 && (errno == EINTR || errno == ECONNRESET));
    const bool is_whole =
        received == (ssize_t)size && (packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) == 0;
    const bool has_rights = received >= 0 && packet.msg_controllen >= CMSG_LEN(0) &&
                            rights.header.cmsg_type == SCM_RIGHTS;
    const size_t sent = has_rights ? (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    take_descriptors(&rights, sent, is_whole, fds, fd_count);

    if (!is_whole && received >= 0)
        errno = received == 0 ? EPIPE : EBADMSG;
    return is_whole;
}

/* Each item is "+", its text and a NUL; a "." ends the list. */
void payload_add(Buf *payload, const Strings *list) {
    EACH (item, *list) {
        buf_puts(payload, "+");
        buf_add(payload, *item, strlen(*item) + 1);
    }
    buf_puts(payload, ".");
}

void payload_add_text(Buf *payload, const char *text) {
    payload_add(payload, &(Strings){.items = &text, .count = 1});
}

int payload_seal(const Buf *payload) {
    SCOPED_FD int fd = memfd_create("payload", MFD_CLOEXEC);
    if (fd < 0 || !fd_write(fd, payload->data, payload->size))
        return -1;
    if (lseek(fd, 0, SEEK_SET) != 0)
        return -1;
    return fd_take(&fd);
}

bool payload_open(Pool *pool, int fd, Payload *payload) {
    *payload = (Payload){.bytes = buf_new(pool)};
    return fd_read(fd, LARGEST_PAYLOAD, &payload->bytes);
}

bool payload_take(Payload *payload, Strings *list) {
    const Buf *bytes = &payload->bytes;
    *list = (Strings){0};
    while (payload->at < bytes->size && bytes->data[payload->at] == '+') {
        const char *item = bytes->data + payload->at + 1;
        VEC_PUSH(bytes->pool, list, item);
        payload->at += strlen(item) + 2;
    }

    /* Set even on success: a caller that finds the list unfit fails with this cause. */
    errno = EBADMSG;
    if (payload->at >= bytes->size)
        return false;
    const char mark = bytes->data[payload->at];
    payload->at++;
    return mark == '.';
}

bool payload_take_text(Payload *payload, const char **text) {
    Strings list;
    if (!payload_take(payload, &list) || list.count != 1)
        return false;
    *text = list.items[0];
    return true;
}
