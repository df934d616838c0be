#include "examiner/sandbox/sysfs.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/mounts.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mount.h>

#define CONTROLLERS "/proc/cgroups"

/* Hierarchy 0 says that a controller belongs to cgroup v2, whatever the host uses. */
static const char ALL_IN_VERSION_2[] = "#subsys_name\thierarchy\tnum_cgroups\tenabled\n"
                                       "cpuset\t0\t1\t1\ncpu\t0\t1\t1\ncpuacct\t0\t1\t1\n"
                                       "blkio\t0\t1\t1\nmemory\t0\t1\t1\npids\t0\t1\t1\n";

/* The JVM sizes its heap by the host's memory, unless it finds a cgroup2 among the mounts and a
 * limit in the files there. A cgroup that is not the job's own has no such limit, and would tell
 * what other processes are doing, so it is covered with plain files. */
bool sysfs_show_limits(const Limits *limits, bool has_cgroup, Error *error) {
    SCOPED_POOL(local);
    const char *const files[][2] = {
        {"memory.max", pool_printf(local, "%" PRIu64 "\n", limits->memory)},
        {"memory.swap.max", "0\n"},
        {"memory.current", "0\n"},
        {"pids.max", pool_printf(local, "%" PRIu64 "\n", limits->processes)},
        {"cpu.max", "max 100000\n"},
        {"cgroup.controllers", "cpuset cpu io memory pids\n"},
        {"controllers", ALL_IN_VERSION_2}};
    Error refusal;
    /* The limits hold without this, so a kernel that has no cgroups is no obstacle. */
    if (!mount_fresh("cgroup2", SYSFS_CGROUP, MS_RDONLY | MS_NODEV | MS_NOEXEC, NULL, &refusal))
        return true;
    if (has_cgroup)
        return true;
    if (!mount_disk(SYSFS_CGROUP, MIB, error))
        return false;
    for (size_t i = 0; i < LENGTH(files); i++)
        if (!file_create(path_join(local, SYSFS_CGROUP, files[i][0]), files[i][1],
                         strlen(files[i][1]), 0444, error))
            return false;
    if (!mount_restrict(SYSFS_CGROUP, MOUNT_SEALED, error))
        return false;
    return !file_exists(CONTROLLERS) ||
           mount_bind(SYSFS_CGROUP "/controllers", CONTROLLERS, 0, error);
}
