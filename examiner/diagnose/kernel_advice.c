#include "examiner/diagnose/kernel_advice.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <string.h>

static bool setting_is(const char *name, const char *value) {
    SCOPED_POOL(local);
    Error absent;
    Buf text;
    if (!file_read(local, path_join(local, "/proc/sys", name), KIB, &text, &absent))
        return false;
    return same(text.data, value);
}

/* The profile is that of integrations/apparmor/warrant, but with this program's own path. A path
 * that would need quoting is not put in a command for the user to paste. */
static const char *apparmor_remedy(Pool *pool) {
    const char *program = "/usr/local/bin/warrant";
    Error unknown;
    if (!path_resolve(pool, "/proc/self/exe", &program, &unknown) ||
        !same(text_shell_quote(pool, program), program))
        program = "/usr/local/bin/warrant";
    return pool_printf(pool,
                       "AppArmor gives user namespaces only to programs with a profile. Add one:\n"
                       "  echo 'abi <abi/4.0>, profile warrant %s flags=(unconfined) { userns, }' "
                       "| sudo tee /etc/apparmor.d/warrant\n"
                       "  sudo apparmor_parser -r /etc/apparmor.d/warrant",
                       program);
}

const char *kernel_advice_for_trial(Pool *pool, Trial trial) {
    static const char *const KINDS[] = {"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"};
    if (trial == TRIAL_FILTER)
        return "Use a kernel with CONFIG_SECCOMP_FILTER.";
    /* Check the limits first, since no way of starting a container lifts them. */
    for (size_t i = 0; i < LENGTH(KINDS); i++)
        if (setting_is(pool_printf(pool, "user/max_%s_namespaces", KINDS[i]), "0\n"))
            return pool_printf(pool,
                               "A setting turns these namespaces off. Turn them on:\n"
                               "  sudo sysctl user.max_%s_namespaces=15000",
                               KINDS[i]);
    if (file_exists("/.dockerenv") || file_exists("/run/.containerenv"))
        return "This is a container, whose own sandbox is in the way. Start it with:\n"
               "  docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
               "--security-opt systempaths=unconfined\n"
               "With Podman, use --security-opt unmask=ALL. Neither needs --privileged.";
    if (setting_is("kernel/unprivileged_userns_clone", "0\n"))
        return "Only root may make user namespaces. Allow others:\n  sudo sysctl "
               "kernel.unprivileged_userns_clone=1";
    if (setting_is("kernel/apparmor_restrict_unprivileged_userns", "1\n"))
        return apparmor_remedy(pool);
    if (trial == TRIAL_PROC)
        return "Parts of /proc are covered, as in a container, so the kernel mounts no new one. "
               "Uncover them:\n"
               "with Docker, --security-opt systempaths=unconfined; under systemd, no "
               "ProtectKernelTunables.";
    return "A sandbox around warrant, or a limit under /proc/sys/user, forbids this. Run warrant "
           "outside it.";
}

const char *kernel_advice_for_output(const char *output) {
    /* How the C library and Go, Node, and Rust report EXDEV. */
    if (!strcasestr(output, "cross-device link") && !strstr(output, "EXDEV") &&
        !strstr(output, "CrossesDevices"))
        return NULL;
    return "a cell's workspace, /tmp and $HOME are separate mounts, so nothing can be renamed or "
           "linked from one to another: set TMPDIR to a folder in the workspace. To rename a "
           "folder "
           "that came with the snapshot, add to warrant.yaml:\nsandbox: {copy: true}";
}
