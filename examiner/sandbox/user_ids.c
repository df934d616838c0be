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

static bool write_setting(const char *process, const char *name, const char *text, Error *error) {
    SCOPED_POOL(local);
    const char *path = pool_printf(local, "/proc/%s/%s", process, name);
    SCOPED_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    return (fd >= 0 && fd_write(fd, text, strlen(text))) ||
           FAIL_ERRNO(error, "cannot write %s", path);
}

/* Without privilege, a group can be mapped only once setgroups is ruled out. */
static bool map_one(const char *process, const unsigned inside[static 2],
                    const unsigned outside[static 2], Error *error) {
    SCOPED_POOL(local);
    return write_setting(process, "setgroups", "deny", error) &&
           write_setting(process, "uid_map", pool_printf(local, "%u %u 1", inside[0], outside[0]),
                         error) &&
           write_setting(process, "gid_map", pool_printf(local, "%u %u 1", inside[1], outside[1]),
                         error);
}

/* Maps every ID that exists here to itself, so that root can still reach any folder to mount. */
static bool map_all(const char *process, const char *name, Error *error) {
    SCOPED_POOL(local);
    Buf own;
    Buf map = buf_new(local);
    if (!file_read(local, pool_printf(local, "/proc/self/%s", name), MIB, &own, error))
        return false;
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
    const unsigned own[] = {geteuid(), getegid()};
    if (geteuid() != 0)
        return map_one(process, own, own, error);
    return map_all(process, "uid_map", error) && map_all(process, "gid_map", error);
}

/* A namespace needs a process for as long as it takes to write its maps. */
bool user_ids_lend(uid_t user, gid_t group, int *users, Error *error) {
    SCOPED_POOL(local);
    const unsigned inside[] = {user, group};
    const unsigned outside[] = {UNPRIVILEGED_USER, UNPRIVILEGED_USER};
    const pid_t holder = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, NULL, NULL, NULL, NULL);
    if (holder < 0)
        return FAIL_ERRNO(error, "cannot create a user namespace");
    if (holder == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
            (void)pause();
        _exit(0);
    }
    const char *process = pool_printf(local, "%d", holder);
    *users = open(pool_printf(local, "/proc/%s/ns/user", process), O_RDONLY | O_CLOEXEC);
    const bool is_mapped = (*users >= 0 || FAIL_ERRNO(error, "cannot open a user namespace")) &&
                           map_one(process, inside, outside, error);
    (void)kill(holder, SIGKILL); /* our own child, not yet waited for */
    (void)TEMP_FAILURE_RETRY(waitpid(holder, NULL, 0));
    return is_mapped;
}

bool user_ids_leave_root(Error *error) {
    const unsigned id = UNPRIVILEGED_USER;
    if (geteuid() != 0)
        return true;
    cap_t held = cap_get_proc();
    /* A change of user makes /proc/self root's, and a cell could then not write its own maps. */
    const bool left = held && prctl(PR_SET_KEEPCAPS, 1) == 0 && setgroups(0, NULL) == 0 &&
                      setresgid(id, id, id) == 0 && setresuid(id, id, id) == 0 &&
                      cap_set_proc(held) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0;
    if (!left)
        error_set_errno(error, "cannot become the unprivileged user %u", id);
    return cap_free(held) == 0 && left;
}

bool user_ids_map_cell(uid_t user, gid_t group, Error *error) {
    const unsigned inside[] = {CELL_USER, CELL_USER};
    const unsigned outside[] = {user, group};
    /* If the host runs out of memory, the kernel is to end a check before anything else. */
    return map_one("self", inside, outside, error) &&
           write_setting("self", "oom_score_adj", "1000", error);
}

bool user_ids_drop_privileges(Error *error) {
    /* Not dumpable: the cell's other processes can neither trace PID 1 nor read it in /proc. */
    return (cap_set_mode(CAP_MODE_NOPRIV) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_DUMPABLE, 0) == 0) ||
           FAIL_ERRNO(error, "cannot drop privileges");
}
