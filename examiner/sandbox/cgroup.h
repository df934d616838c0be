/* Exact limits on memory and processes, where a cgroup v2 is delegated to this user. Each job gets
 * a new cgroup under the delegated one. No other cgroup is ever written to.
 *
 * For a run: cgroup_open_delegated, then cgroup_is_usable. For each job: cgroup_make, cgroup_clone,
 * cgroup_look while it runs, and cgroup_remove. */
#pragma once

#include "base/common_types.h"
#include "base/error.h"

typedef struct {
    int parent;
    int fd;
    char name[32];
} Cgroup;

#define CGROUP_NONE ((Cgroup){.parent = -1, .fd = -1})

/* Whether the cgroup has the mark that systemd puts on a delegated one. Ownership proves nothing:
 * root owns every cgroup, and a user owns the slices that their own systemd manages. */
bool cgroup_is_delegated(int folder);
/* Opens the cgroup that WARRANT_CGROUP names, or else this process's own or its parent, if that is
 * delegated. It must hand the memory and pids controllers down. Returns -1 if there is none. */
int cgroup_open_delegated(void);
/* Whether a process can really be started in a new cgroup under `parent`. */
bool cgroup_is_usable(int parent);

MUST_CHECK bool cgroup_make(int parent, const Limits *limits, Cgroup *cgroup, Error *error);
/* As fork, into new namespaces and into the cgroup. The child, a cell's PID 1, does not count
 * against the limit on processes. */
long cgroup_clone(int cgroup, uint64_t namespaces);
/* The limit that the kernel has had to enforce, or CAUSE_NONE. CAUSE_LOST if it has killed a
 * process to keep a limit that is not the job's. */
Cause cgroup_look(const Cgroup *cgroup);
/* Call when the cgroup's processes are gone. */
void cgroup_remove(Cgroup *cgroup);
