#include "examiner/sandbox/privileges.h"

#include <sys/capability.h>
#include <sys/prctl.h>

bool privileges_drop(Error *error) {
    /* Empties the effective, permitted, inheritable, ambient and bounding sets. It also locks the
     * securebits, so that user 0 would get no capability from execve either. */
    if (cap_set_mode(CAP_MODE_NOPRIV) != 0)
        return FAIL_ERRNO(error, "cannot drop privileges");

    /* From now on execve ignores setuid bits and file capabilities. The kernel also demands this of
     * a process without capabilities before it takes a seccomp filter. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return FAIL_ERRNO(error, "cannot drop privileges");

    /* The cell's programs run as the same user as PID 1. If PID 1 were dumpable, they could trace
     * it or reach into it through /proc, and forge its report. */
    if (prctl(PR_SET_DUMPABLE, 0) != 0)
        return FAIL_ERRNO(error, "cannot drop privileges");
    return true;
}
