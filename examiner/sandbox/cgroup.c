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

/* The file's text with a newline in front, so that every line follows one. NULL if unreadable. */
static const char *read_lines(Pool *pool, int folder, const char *name) {
    SCOPED_FD int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    Buf text = buf_new(pool);
    buf_puts(&text, "\n");
    if (fd < 0 || !fd_read(fd, MIB, &text))
        return NULL;
    return text.data;
}

static bool hands_controllers_down(int folder) {
    SCOPED_POOL(local);
    struct statfs system;
    if (fstatfs(folder, &system) != 0 || system.f_type != CGROUP2_SUPER_MAGIC)
        return false;
    const char *controllers = read_lines(local, folder, "cgroup.subtree_control");
    return controllers && strstr(controllers, "memory") && strstr(controllers, "pids");
}

static bool has_mark(int folder, const char *name) {
    char value[2];
    return fgetxattr(folder, name, value, sizeof value) == 1 && value[0] == '1';
}

bool cgroup_is_delegated(int folder) {
    return has_mark(folder, "trusted.delegate") || has_mark(folder, "user.delegate");
}

/* A cgroup that the user has named needs no mark of delegation. */
static int open_if_fit(const char *path, bool is_named) {
    SCOPED_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    if (!is_named && !cgroup_is_delegated(folder))
        return -1;
    if (!hands_controllers_down(folder))
        return -1;
    return fd_take(&folder);
}

/* The path of this process's cgroup v2, or NULL. */
static const char *own_cgroup(Pool *pool) {
    const char *lines = read_lines(pool, AT_FDCWD, "/proc/self/cgroup");
    if (!lines)
        return NULL;
    const char *line = strstr(lines, "\n0::/");
    if (!line)
        return NULL;
    line += strlen("\n0::");
    return pool_printf(pool, HIERARCHY "%.*s", (int)strcspn(line, "\n"), line);
}

int cgroup_open_delegated(void) {
    SCOPED_POOL(local);
    const char *named = getenv("WARRANT_CGROUP");
    if (named && *named == '/')
        return open_if_fit(named, true);
    if (named && *named != '\0')
        return -1;

    const char *own = own_cgroup(local);
    if (!own)
        return -1;
    const int folder = open_if_fit(own, false);
    if (folder >= 0)
        return folder;
    return open_if_fit(path_parent(local, own), false);
}

static bool write_limit(int cgroup, const char *name, uint64_t value) {
    SCOPED_FD int fd = openat(cgroup, name, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    return dprintf(fd, "%" PRIu64, value) > 0;
}

static bool write_limits(int cgroup, const Limits *limits) {
    if (!write_limit(cgroup, "memory.max", limits->memory))
        return false;

    /* A kernel without swap has no such file. */
    if (!write_limit(cgroup, "memory.swap.max", 0) && errno != ENOENT)
        return false;
    return write_limit(cgroup, "pids.max", limits->processes);
}

bool cgroup_make(int parent, const Limits *limits, Cgroup *cgroup, Error *error) {
    uint64_t nonce = 0;
    Cgroup made = {.parent = parent, .fd = -1};
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
        return FAIL_ERRNO(error, "cannot make a cgroup");
    (void)snprintf(made.name, sizeof made.name, "warrant-%" PRIx64, nonce);
    if (mkdirat(parent, made.name, 0755) != 0)
        return FAIL_ERRNO(error, "cannot make a cgroup");

    /* The caller gets the cgroup even if the rest fails, so that cgroup_remove removes it. */
    made.fd = openat(parent, made.name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *cgroup = made;
    if (made.fd < 0 || !write_limits(made.fd, limits))
        return FAIL_ERRNO(error, "cannot set a cgroup's limits");
    return true;
}

static bool allow_one_more(int cgroup) {
    SCOPED_POOL(local);
    const char *text = read_lines(local, cgroup, "pids.max");
    uint64_t most = 0;
    if (!text || !text_number(text + 1, UINT32_MAX, &most, &text))
        return false;
    return write_limit(cgroup, "pids.max", most + 1);
}

long cgroup_clone(int cgroup, uint64_t namespaces) {
    const struct clone_args request = {.flags = namespaces | CLONE_INTO_CGROUP,
                                       .exit_signal = SIGCHLD,
                                       .cgroup = (unsigned)cgroup};
    if (!allow_one_more(cgroup))
        return -1;
    return syscall(SYS_clone3, &request, sizeof request);
}

bool cgroup_is_usable(int parent) {
    Cgroup trial = CGROUP_NONE;
    Error ignored;
    long child = -1;
    if (cgroup_make(parent, &(Limits){.memory = GIB, .processes = 1}, &trial, &ignored))
        child = cgroup_clone(trial.fd, 0);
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

    /* A process was killed because a parent cgroup or the host ran out of memory. How the check
     * ends then says nothing about the builder's work. */
    if (!strstr(memory, "\noom_kill 0\n"))
        return CAUSE_LOST;
    if (!strstr(processes, "\nmax 0\n"))
        return CAUSE_PROCESSES;
    return CAUSE_NONE;
}

void cgroup_remove(Cgroup *cgroup) {
    fd_close(&cgroup->fd);
    /* If this fails, what is left behind is an empty cgroup, which holds no resources. */
    if (cgroup->name[0] != '\0')
        (void)unlinkat(cgroup->parent, cgroup->name, AT_REMOVEDIR);
    *cgroup = CGROUP_NONE;
}
