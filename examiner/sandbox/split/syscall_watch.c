#include "examiner/sandbox/split/syscall_watch.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV and SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP, which older
 * headers lack. */
enum { WAIT_KILLABLE = 1 << 5, WAKE_ON_SAME_PROCESSOR = 1 };
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, uint64_t)

enum { NONE = -1, PAGE_PART = 512, LONGEST_STRING = 128 * 1024, RESOLVE_TRIES = 8 };

/* A watched system call. Each int is the place of one of its arguments, or NONE. */
typedef struct {
    const char *name;
    UseKind kind;
    int folder; /* the descriptor that a relative path starts from */
    int path;
    int flags;
    int address; /* of a stat's result, a program's arguments, or openat2's structure */
} Call;

static const Call CALLS[] = {
    /* name, kind, folder, path, flags, address */
    {"openat", USE_OPEN, 0, 1, 2, NONE},
    {"newfstatat", USE_STAT, 0, 1, 3, 2},
    {"open", USE_OPEN, NONE, 0, 1, NONE},
    {"openat2", USE_OPEN, 0, 1, NONE, 2},
    {"lseek", USE_SEEK, NONE, NONE, NONE, NONE},
    {"creat", USE_CREATE, NONE, 0, NONE, NONE},
    {"getdents64", USE_LIST, 0, NONE, NONE, NONE},
    {"getdents", USE_LIST, 0, NONE, NONE, NONE},
    {"stat", USE_STAT, NONE, 0, NONE, 1},
    {"lstat", USE_STAT, NONE, 0, NONE, 1},
    {"statx", USE_STATX, 0, 1, 2, 4},
    {"access", USE_ACCESS, NONE, 0, NONE, NONE},
    {"faccessat", USE_ACCESS, 0, 1, NONE, NONE},
    {"faccessat2", USE_ACCESS, 0, 1, 3, NONE},
    {"execve", USE_EXECUTE, NONE, 0, NONE, 1},
    {"execveat", USE_EXECUTE, 0, 1, NONE, 2},
    {"rename", USE_CREATE, NONE, 1, NONE, NONE},
    {"renameat", USE_CREATE, 2, 3, NONE, NONE},
    {"renameat2", USE_CREATE, 2, 3, NONE, NONE},
};

static bool add_rule(scmp_filter_ctx rules, const Call *call) {
    const int number = seccomp_syscall_resolve_name(call->name);
    if (number < 0)
        return true;
    if (call->kind == USE_SEEK)
        return seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 1,
                                SCMP_A0(SCMP_CMP_EQ, STDIN_FILENO, 0)) == 0;
    if (!same(call->name, "newfstatat"))
        return seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 0) == 0;

    /* glibc's fstat is newfstatat with AT_EMPTY_PATH. That is left out, because it is frequent and
     * its file is open already. */
    return seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 1,
                            SCMP_A3(SCMP_CMP_MASKED_EQ, AT_EMPTY_PATH, 0)) == 0;
}

bool syscall_watch_add_rules(void *rules) {
    for (size_t i = 0; i < LENGTH(CALLS); i++)
        if (!add_rule(rules, &CALLS[i]))
            return false;
    return true;
}

int syscall_watch_begin(const Buf *filter) {
    const struct sock_fprog program = {
        .len = (unsigned short)(filter->size / sizeof(struct sock_filter)),
        .filter = (struct sock_filter *)(void *)filter->data};
    const unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
    /* Since Linux 5.19, a signal need not interrupt a call that the supervisor is looking at. */
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE, &program);
    if (listener < 0 && errno == EINVAL)
        listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    /* Only for speed, and only since Linux 6.6. */
    if (listener >= 0)
        (void)ioctl((int)listener, SET_LISTENER_FLAGS, WAKE_ON_SAME_PROCESSOR);
    return (int)listener;
}

static struct iovec remote_part(uint64_t address, size_t size) {
    return (struct iovec){(void *)(uintptr_t)address, size}; // NOLINT(performance-no-int-to-ptr)
}

static bool read_memory(const FileUse *use, uint64_t address, void *into, size_t size) {
    const struct iovec local = {into, size};
    const struct iovec remote = remote_part(address, size);
    return process_vm_readv(use->process, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* Reads in parts that never cross the end of a page, because the next page may not be mapped. */
static const char *read_string(Pool *pool, const FileUse *use, uint64_t address) {
    Buf text = buf_new(pool);
    while (text.size < LONGEST_STRING) {
        char part[PAGE_PART];
        const size_t size = PAGE_PART - (address + text.size) % PAGE_PART;
        if (!read_memory(use, address + text.size, part, size))
            return NULL;
        const size_t length = strnlen(part, size);
        buf_add(&text, part, length);
        if (length < size)
            break;
    }
    return text.data;
}

Strings syscall_watch_strings(Pool *pool, const FileUse *use, uint64_t address) {
    Strings list = {0};
    for (;; address += sizeof(uintptr_t)) {
        uintptr_t item = 0;
        if (!read_memory(use, address, &item, sizeof item) || item == 0)
            break;
        const char *text = read_string(pool, use, item);
        if (!text)
            break;
        VEC_PUSH(pool, &list, text);
    }
    return list;
}

static const char *read_link(Pool *pool, const char *path) {
    char target[PATH_MAX];
    const ssize_t size = readlink(path, target, sizeof target);
    return size > 0 ? pool_copy(pool, target, (size_t)size) : "";
}

const char *syscall_watch_link(Pool *pool, const FileUse *use, const char *name) {
    return read_link(pool, pool_printf(pool, "/proc/%d/%s", use->process, name));
}

int syscall_watch_open(int root, const char *path, int flags) {
    const struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    /* A ".." fails with EAGAIN if anything on the machine was renamed or mounted meanwhile. */
    for (int tries = 1;; tries++) {
        const int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
        if (fd >= 0 || errno != EAGAIN || tries == RESOLVE_TRIES)
            return fd;
    }
}

bool syscall_watch_stat(int root, const char *path, int flags, struct stat *status) {
    SCOPED_FD int fd = syscall_watch_open(root, path, O_PATH | flags);
    if (fd < 0)
        return false;
    return fstat(fd, status) == 0;
}

const char *syscall_watch_real_path(Pool *pool, int root, const char *path) {
    SCOPED_FD int fd = syscall_watch_open(root, path, O_PATH);
    if (fd < 0)
        return path;
    return read_link(pool, pool_printf(pool, "/proc/self/fd/%d", fd));
}

static const Call *find_call(int number) {
    for (size_t i = 0; i < LENGTH(CALLS); i++)
        if (seccomp_syscall_resolve_name(CALLS[i].name) == number)
            return &CALLS[i];
    return NULL;
}

/* Makes the path absolute. Leaves the kind as USE_NONE if the path starts from something that has
 * no path itself, such as a pipe. */
static void locate(Pool *pool, const Call *call, int folder, FileUse *use) {
    const char *base = "/";
    if (*use->named != '/' && folder == AT_FDCWD)
        base = syscall_watch_link(pool, use, "cwd");
    else if (*use->named != '/')
        base = syscall_watch_link(pool, use, pool_printf(pool, "fd/%d", folder));
    if (*base != '/')
        return;
    use->path = path_normalize(pool, path_join(pool, base, use->named));
    use->kind = call->kind;
}

static bool read_arguments(Pool *pool, const Call *call, const __u64 *arguments, FileUse *use,
                           Error *error) {
    if (call->flags != NONE)
        use->flags = arguments[call->flags];
    if (call->address != NONE) {
        use->address = arguments[call->address];
        use->variables = arguments[call->address + 1];
    }

    if (call->path != NONE) {
        const char *named = read_string(pool, use, arguments[call->path]);
        if (!named && errno == EPERM)
            return FAIL_ERRNO(error, "cannot read a process's system calls");
        /* The address is bad, so the call will fail; or the caller has gone. */
        if (!named)
            return true;
        use->named = named;
    }

    /* The flags are the first member of openat2's structure. */
    if (same(call->name, "openat2") &&
        !read_memory(use, use->address, &use->flags, sizeof use->flags))
        return true;

    const int folder = call->folder == NONE ? AT_FDCWD : (int)arguments[call->folder];
    locate(pool, call, folder, use);
    return true;
}

bool syscall_watch_receive(Pool *pool, int listener, FileUse *use, Error *error) {
    struct seccomp_notif held = {0};
    *use = (FileUse){.named = "", .path = ""};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &held) != 0) {
        /* ENOENT: the caller was killed or interrupted before we got to its call. */
        if (errno == ENOENT || errno == EINTR)
            return true;
        return FAIL_ERRNO(error, "cannot watch a process");
    }
    use->id = held.id;
    use->process = (pid_t)held.pid;

    const Call *call = find_call(held.data.nr);
    if (!call)
        return true;
    if (call->kind == USE_SEEK) {
        use->kind = USE_SEEK;
        return true;
    }
    return read_arguments(pool, call, held.data.args, use, error);
}

/* The ioctl fails only if the caller has gone, or has been interrupted and will call again. */
static void respond(int listener, const FileUse *use, uint32_t flags) {
    struct seccomp_notif_resp response = {.id = use->id, .flags = flags};
    (void)ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void syscall_watch_resume(int listener, const FileUse *use) {
    respond(listener, use, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
}

bool syscall_watch_answer(int listener, const FileUse *use, void *result, size_t size) {
    const struct iovec local = {result, size};
    const struct iovec remote = remote_part(use->address, size);
    uint64_t id = use->id;
    /* If the caller has gone, its process ID may belong to another process by now. */
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &id) != 0)
        return false;
    if (process_vm_writev(use->process, &local, 1, &remote, 1, 0) != (ssize_t)size)
        return false;
    respond(listener, use, 0);
    return true;
}

bool syscall_watch_replace_input(int listener, const FileUse *use, int fd) {
    struct seccomp_notif_addfd request = {.id = use->id,
                                          .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                          .srcfd = (uint32_t)fd,
                                          .newfd = STDIN_FILENO};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request) >= 0)
        return true;

    /* A caller that has gone, or has been interrupted, starts no program by this call. */
    return errno == ENOENT || errno == ESRCH;
}
