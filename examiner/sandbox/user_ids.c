#include "examiner/sandbox/user_ids.h"

#include "base/file.h"
#include "examiner/sandbox/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    uid_t user;
    gid_t group;
} Ids;

static bool write_setting(const char *process, const char *name, const char *text, Error *error) {
    SCOPED_POOL(local);
    const char *path = pool_printf(local, "/proc/%s/%s", process, name);
    SCOPED_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || !fd_write(fd, text, strlen(text)))
        return FAIL_ERRNO(error, "cannot write %s", path);
    return true;
}

static bool map_one(const char *process, Ids inside, Ids outside, Error *error) {
    SCOPED_POOL(local);
    const char *user_map = pool_printf(local, "%u %u 1", inside.user, outside.user);
    const char *group_map = pool_printf(local, "%u %u 1", inside.group, outside.group);

    /* Without privilege, the kernel takes a group map only once setgroups is denied. */
    if (!write_setting(process, "setgroups", "deny", error))
        return false;
    if (!write_setting(process, "uid_map", user_map, error))
        return false;
    return write_setting(process, "gid_map", group_map, error);
}

/* Maps every ID that exists here to itself, so that root can still reach any folder to mount. */
static bool map_all(const char *process, const char *name, Error *error) {
    SCOPED_POOL(local);
    Buf own;
    Buf map = buf_new(local);
    if (!file_read(local, pool_printf(local, "/proc/self/%s", name), MIB, &own, error))
        return false;

    /* Each line has the first ID inside, the first ID outside, and a count. */
    const Strings lines = strings_split(local, own.data, '\n');
    EACH (line, lines) {
        const Strings words = strings_split(local, *line, ' ');
        if (words.count == 3)
            buf_printf(&map, "%s %s %s\n", words.items[0], words.items[0], words.items[2]);
    }
    return write_setting(process, name, map.data, error);
}

bool user_ids_map_launcher(pid_t launcher, Error *error) {
    SCOPED_POOL(local);
    const char *process = pool_printf(local, "%d", launcher);
    const Ids own = {geteuid(), getegid()};
    if (own.user != 0)
        return map_one(process, own, own, error);

    if (!map_all(process, "uid_map", error))
        return false;
    return map_all(process, "gid_map", error);
}

static bool open_and_map(pid_t holder, Ids inside, int *users, Error *error) {
    SCOPED_POOL(local);
    const char *process = pool_printf(local, "%d", holder);
    *users = open(pool_printf(local, "/proc/%s/ns/user", process), O_RDONLY | O_CLOEXEC);
    if (*users < 0)
        return FAIL_ERRNO(error, "cannot open a user namespace");
    return map_one(process, inside, (Ids){UNPRIVILEGED_USER, UNPRIVILEGED_USER}, error);
}

bool user_ids_lend(uid_t user, gid_t group, int *users, Error *error) {
    /* Maps are written through /proc/PID, so the namespace needs a process until that is done. */
    const pid_t holder = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, NULL, NULL, NULL, NULL);
    if (holder < 0)
        return FAIL_ERRNO(error, "cannot create a user namespace");
    if (holder == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
            (void)pause();
        _exit(0);
    }

    const bool is_mapped = open_and_map(holder, (Ids){user, group}, users, error);
    (void)kill(holder, SIGKILL); /* our own child, not yet waited for */
    (void)TEMP_FAILURE_RETRY(waitpid(holder, NULL, 0));
    return is_mapped;
}

/* The cause of a failure is in errno. */
static bool change_user(unsigned id, cap_t capabilities) {
    /* Otherwise the kernel empties the permitted set when the last user ID leaves 0. */
    if (prctl(PR_SET_KEEPCAPS, 1) != 0)
        return false;

    /* Groups first: these calls need CAP_SETGID, and setresuid empties the effective set. */
    if (setgroups(0, NULL) != 0)
        return false;
    if (setresgid(id, id, id) != 0)
        return false;
    if (setresuid(id, id, id) != 0)
        return false;

    /* Supervisors need the capabilities to mount. They hold only in the launcher's namespace. */
    if (cap_set_proc(capabilities) != 0)
        return false;

    /* A change of user makes a process undumpable, which gives its files in /proc to root. A cell
     * could then not write its own ID maps. */
    return prctl(PR_SET_DUMPABLE, 1) == 0;
}

bool user_ids_leave_root(Error *error) {
    const unsigned id = UNPRIVILEGED_USER;
    if (geteuid() != 0)
        return true;

    cap_t capabilities = cap_get_proc();
    if (!capabilities || !change_user(id, capabilities)) {
        error_set_errno(error, "cannot become the unprivileged user %u", id);
        (void)cap_free(capabilities);
        return false;
    }
    return cap_free(capabilities) == 0;
}

bool user_ids_map_cell(uid_t user, gid_t group, Error *error) {
    const Ids inside = {CELL_USER, CELL_USER};
    const Ids outside = {user, group};
    if (!map_one("self", inside, outside, error))
        return false;

    /* If the host runs out of memory, the kernel should kill a check before anything else. */
    return write_setting("self", "oom_score_adj", "1000", error);
}
