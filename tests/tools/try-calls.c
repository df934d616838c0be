/* Makes the system calls that a cell must refuse, and prints how each ended. Their arguments are
 * invalid, so that none has an effect, and so that the kernel's answer differs from a filter's. */
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel reads only the low half of an ioctl's request. */
#define HIGH_BITS (1L << 32)

enum {
    NO_UNSHARE_FLAG = 1,
    NO_CLONE_FLAGS = CLONE_SIGHAND, /* invalid without CLONE_VM */
    NO_SOCKET_TYPE = SOCK_STREAM | 0x100,
};

int main(void) {
    const long no_terminal = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const struct {
        const char *name;
        long number;
        long arguments[5];
    } calls[] = {
        {"unshare-nothing", SYS_unshare, {NO_UNSHARE_FLAG}},
        {"unshare-user", SYS_unshare, {NO_UNSHARE_FLAG | CLONE_NEWUSER}},
        {"unshare-mount", SYS_unshare, {NO_UNSHARE_FLAG | CLONE_NEWNS}},
        {"unshare-network", SYS_unshare, {NO_UNSHARE_FLAG | CLONE_NEWNET}},
        {"clone-nothing", SYS_clone, {NO_CLONE_FLAGS}},
        {"clone-user", SYS_clone, {NO_CLONE_FLAGS | CLONE_NEWUSER}},
        {"clone-pid", SYS_clone, {NO_CLONE_FLAGS | CLONE_NEWPID}},
        {"clone3", SYS_clone3, {0}},
        {"setns", SYS_setns, {-1}},
        {"mount", SYS_mount, {0}},
        {"chroot", SYS_chroot, {0}},
        {"add_key", SYS_add_key, {0}},
        {"request_key", SYS_request_key, {0}},
        {"keyctl", SYS_keyctl, {-1}},
        {"bpf", SYS_bpf, {-1}},
        {"perf_event_open", SYS_perf_event_open, {0, 0, -1, -1, -1}},
        {"userfaultfd", SYS_userfaultfd, {-1}},
        {"io_uring_setup", SYS_io_uring_setup, {0}},
        {"io_uring_enter", SYS_io_uring_enter, {-1}},
        {"socket-inet", SYS_socket, {AF_INET, NO_SOCKET_TYPE}},
        {"socket-vsock", SYS_socket, {AF_VSOCK, NO_SOCKET_TYPE}},
        {"socket-vsock-high", SYS_socket, {AF_VSOCK | HIGH_BITS, NO_SOCKET_TYPE}},
        {"socket-packet", SYS_socket, {AF_PACKET, NO_SOCKET_TYPE}},
        {"socket-audit", SYS_socket, {AF_NETLINK, NO_SOCKET_TYPE, NETLINK_AUDIT}},
        {"TIOCGWINSZ", SYS_ioctl, {no_terminal, TIOCGWINSZ}},
        {"TIOCSTI", SYS_ioctl, {no_terminal, TIOCSTI}},
        {"TIOCSTI-high", SYS_ioctl, {no_terminal, TIOCSTI | HIGH_BITS}},
        {"TIOCLINUX", SYS_ioctl, {no_terminal, TIOCLINUX}},
        {"TIOCLINUX-high", SYS_ioctl, {no_terminal, TIOCLINUX | HIGH_BITS}},
    };
    if (no_terminal < 0)
        return 1;
    for (size_t i = 0; i < sizeof calls / sizeof calls[0]; i++) {
        const long *given = calls[i].arguments;
        const long result =
            syscall(calls[i].number, given[0], given[1], given[2], given[3], given[4], 0L);
        if (printf("%s=%s ", calls[i].name, result < 0 ? strerrorname_np(errno) : "OK") < 0)
            return 1;
    }
    return fflush(stdout) == 0 ? 0 : 1;
}
