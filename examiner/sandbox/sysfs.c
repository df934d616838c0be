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

/* Covers the cgroup2 mount with plain files that state the job's limits. */
static bool imitate_cgroup(const Limits *limits, Error *error) {
    SCOPED_POOL(local);
    const struct {
        const char *name;
        const char *text;
    } files[] = {
        {"memory.max", pool_printf(local, "%" PRIu64 "\n", limits->memory)},
        {"memory.swap.max", "0\n"},
        {"memory.current", "0\n"},
        {"pids.max", pool_printf(local, "%" PRIu64 "\n", limits->processes)},
        {"cpu.max", "max 100000\n"},
        {"cgroup.controllers", "cpuset cpu io memory pids\n"},
        {"controllers", ALL_IN_VERSION_2},
    };
    if (!mount_disk(SYSFS_CGROUP, MIB, error))
        return false;
    for (size_t i = 0; i < LENGTH(files); i++) {
        const char *path = path_join(local, SYSFS_CGROUP, files[i].name);
        if (!file_create(path, files[i].text, strlen(files[i].text), 0444, error))
            return false;
    }
    if (!mount_restrict(SYSFS_CGROUP, MOUNT_SEALED, error))
        return false;

    if (!file_exists(CONTROLLERS))
        return true;
    return mount_bind(SYSFS_CGROUP "/controllers", CONTROLLERS, 0, error);
}

/* The JVM sizes its heap by the host's memory, unless it finds a cgroup2 among the mounts and a
 * limit in the files there. */
bool sysfs_show_limits(const Limits *limits, bool has_cgroup, Error *error) {
    /* The limits hold without this mount, so a kernel that has no cgroups is no obstacle. */
    Error ignored;
    if (!mount_fresh("cgroup2", SYSFS_CGROUP, MS_RDONLY | MS_NODEV | MS_NOEXEC, NULL, &ignored))
        return true;
    if (has_cgroup)
        return true;

    /* This cgroup is not the job's own. It lacks the job's limits, and would tell what other
     * processes are doing. */
    return imitate_cgroup(limits, error);
}
