#include "examiner/sandbox/cgroup.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define HIERARCHY "/sys/fs/cgroup"

/* The file's text after a newline, so that each of its lines follows one. NULL if it is unreadable.
 */
static const char *read_lines(Pool *pool, int folder, const char *name) {
    SCOPED_FD int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    Buf text = buf_new(pool);
    buf_puts(&text, "\n");
    return fd >= 0 && fd_read(fd, MIB, &text) ? text.data : NULL;
}

static bool hands_controllers_down(int folder) {
    SCOPED_POOL(local);
    struct statfs system;
    const char *controllers = read_lines(local, folder, "cgroup.subtree_control");
    return fstatfs(folder, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC && controllers &&
           strstr(controllers, "memory") && strstr(controllers, "pids");
}

static bool has_mark(int folder, const char *name) {
    char value[2];
    return fgetxattr(folder, name, value, sizeof value) == 1 && value[0] == '1';
}

bool cgroup_is_delegated(int folder) {
    return has_mark(folder, "trusted.delegate") || has_mark(folder, "user.delegate");
}

static int open_if_fit(const char *path, bool is_named) {
    SCOPED_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && (is_named || cgroup_is_delegated(folder)) &&
                   hands_controllers_down(folder)
               ? fd_take(&folder)
               : -1;
}

int cgroup_open_delegated(void) {
    SCOPED_POOL(local);
    const char *named = getenv("WARRANT_CGROUP");
    if (named && *named)
        return *named == '/' ? open_if_fit(named, true) : -1;
    const char *lines = read_lines(local, AT_FDCWD, "/proc/self/cgroup");
    const char *line = lines ? strstr(lines, "\n0::/") : NULL;
    if (!line)
        return -1;
    line += strlen("\n0::");
    const char *own = pool_printf(local, HIERARCHY "%.*s", (int)strcspn(line, "\n"), line);
    const int folder = open_if_fit(own, false);
    return folder >= 0 ? folder : open_if_fit(path_parent(local, own), false);
}

static bool set(int cgroup, const char *name, uint64_t value) {
    SCOPED_FD int fd = openat(cgroup, name, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && dprintf(fd, "%" PRIu64, value) > 0;
}

bool cgroup_make(int parent, const Limits *limits, Cgroup *cgroup, Error *error) {
    uint64_t nonce = 0;
    Cgroup made = {.parent = parent, .fd = -1};
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce ||
        snprintf(made.name, sizeof made.name, "warrant-%" PRIx64, nonce) < 0 ||
        mkdirat(parent, made.name, 0755) != 0)
        return FAIL_ERRNO(error, "cannot make a cgroup");
    made.fd = openat(parent, made.name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *cgroup = made;
    /* A kernel without swap has no such file. */
    return (made.fd >= 0 && set(made.fd, "memory.max", limits->memory) &&
            (set(made.fd, "memory.swap.max", 0) || errno == ENOENT) &&
            set(made.fd, "pids.max", limits->processes)) ||
           FAIL_ERRNO(error, "cannot set a cgroup's limits");
}

static bool allow_one_more(int cgroup) {
    SCOPED_POOL(local);
    const char *text = read_lines(local, cgroup, "pids.max");
    uint64_t most = 0;
    return text && text_number(text + 1, UINT32_MAX, &most, &text) &&
           set(cgroup, "pids.max", most + 1);
}

long cgroup_clone(int cgroup, uint64_t namespaces) {
    const struct clone_args request = {.flags = namespaces | CLONE_INTO_CGROUP,
                                       .exit_signal = SIGCHLD,
                                       .cgroup = (unsigned)cgroup};
    return allow_one_more(cgroup) ? syscall(SYS_clone3, &request, sizeof request) : -1;
}

bool cgroup_is_usable(int parent) {
    Cgroup trial = CGROUP_NONE;
    Error refusal;
    const long child =
        cgroup_make(parent, &(Limits){.memory = GIB, .processes = 1}, &trial, &refusal)
            ? cgroup_clone(trial.fd, 0)
            : -1;
    if (child == 0)
        _exit(0);
    /* Where SIGCHLD is ignored this fails, but only once the child has gone. */
    if (child > 0)
        (void)waitpid((pid_t)child, NULL, 0);
    cgroup_remove(&trial);
    return child > 0;
}

Cause cgroup_look(const Cgroup *cgroup) {
    SCOPED_POOL(local);
    const char *memory = read_lines(local, cgroup->fd, "memory.events");
    const char *processes = read_lines(local, cgroup->fd, "pids.events");
    if (!memory || !processes)
        return CAUSE_LOST;
    if (!strstr(memory, "\noom 0\n"))
        return CAUSE_MEMORY;
    /* Killed for want of memory further up, so how the check ends says nothing about the work. */
    if (!strstr(memory, "\noom_kill 0\n"))
        return CAUSE_LOST;
    return strstr(processes, "\nmax 0\n") ? CAUSE_NONE : CAUSE_PROCESSES;
}

void cgroup_remove(Cgroup *cgroup) {
    fd_close(&cgroup->fd);
    if (cgroup->name[0] != '\0')
        (void)unlinkat(cgroup->parent, cgroup->name, AT_REMOVEDIR); /* an empty one holds nothing */
    *cgroup = CGROUP_NONE;
}
