/* What a cell has of /sys: the host's description of its processors, and its own limit on memory in
 * the form in which runtimes look for a container's. */
#pragma once

#include "base/common_types.h"
#include "base/error.h"

#define SYSFS_PROCESSORS "/sys/devices/system/cpu"
#define SYSFS_CGROUP "/sys/fs/cgroup"

/* Call in the cell's new root, once it has /proc. `has_cgroup` says that the job has its own. */
MUST_CHECK bool sysfs_show_limits(const Limits *limits, bool has_cgroup, Error *error);
