#include "examiner/sandbox/loopback.h"

#include "base/file.h"

#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

bool loopback_bring_up(Error *error) {
    const struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK};
    SCOPED_FD int any_socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (any_socket < 0 || ioctl(any_socket, SIOCSIFFLAGS, &request) != 0)
        return FAIL_ERRNO(error, "cannot bring up the loopback interface");
    return true;
}
