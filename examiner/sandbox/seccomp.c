#include "examiner/sandbox/seccomp.h"

#include "base/file.h"
#include "examiner/sandbox/split/syscall_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BINARY_TREE = 2 }; /* libseccomp's level of optimization */
/* The kernel ignores the high half of a 32-bit argument, so a comparison must ignore it too. */
#define LOW_BITS 0xffffffffU

/* Calls that reach only the cell's own files, processes and namespaces. Any other gets ENOSYS, on
 * which programs fall back: glibc from clone3, whose flags no filter can read, and Node from
 * io_uring. A name that this architecture lacks is passed over. */
static const char *const ALLOWED[] = {
    /* Files and descriptors. */
    "read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek open openat "
    "openat2 creat close close_range dup dup2 dup3 fcntl flock ioctl pipe pipe2 tee splice "
    "sendfile copy_file_range truncate ftruncate fallocate fadvise64 readahead fsync fdatasync "
    "sync_file_range sync syncfs memfd_create",
    /* Names and attributes. */
    "stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink "
    "readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir mknod mknodat link "
    "linkat symlink symlinkat unlink unlinkat rename renameat renameat2 chmod fchmod fchmodat "
    "fchmodat2 chown lchown fchown fchownat umask utime utimes utimensat futimesat getxattr "
    "lgetxattr fgetxattr setxattr lsetxattr fsetxattr listxattr llistxattr flistxattr removexattr "
    "lremovexattr fremovexattr",
    /* Memory. */
    "brk mmap munmap mremap mprotect madvise msync mincore mlock mlock2 mlockall munlock "
    "munlockall membarrier pkey_alloc pkey_free pkey_mprotect get_mempolicy map_shadow_stack",
    /* Processes. Debuggers and LeakSanitizer trace; PID 1 cannot be traced. */
    "clone fork vfork unshare execve execveat exit exit_group wait4 waitid getpid getppid gettid "
    "getpgid getpgrp setpgid getsid setsid set_tid_address set_robust_list get_robust_list rseq "
    "arch_prctl prctl personality seccomp landlock_create_ruleset landlock_add_rule "
    "landlock_restrict_self pidfd_open ptrace process_vm_readv process_vm_writev",
    /* Identity, limits and scheduling. */
    "getuid geteuid getresuid getgid getegid getresgid getgroups setuid setreuid setresuid "
    "setfsuid setgid setregid setresgid setfsgid setgroups capget capset getrlimit setrlimit "
    "prlimit64 getrusage getpriority setpriority ioprio_get ioprio_set sched_yield getcpu "
    "sched_getaffinity sched_setaffinity sched_getparam sched_setparam sched_getscheduler "
    "sched_setscheduler sched_getattr sched_setattr sched_get_priority_min sched_get_priority_max "
    "sched_rr_get_interval uname sysinfo getrandom",
    /* Signals and time. */
    "kill tkill tgkill pidfd_send_signal rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending "
    "rt_sigsuspend rt_sigtimedwait rt_sigqueueinfo rt_tgsigqueueinfo sigaltstack signalfd "
    "signalfd4 restart_syscall pause alarm getitimer setitimer time times gettimeofday "
    "clock_gettime clock_getres clock_nanosleep nanosleep timer_create timer_delete timer_settime "
    "timer_gettime timer_getoverrun timerfd_create timerfd_settime timerfd_gettime",
    /* Waiting. */
    "futex futex_waitv poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait "
    "epoll_pwait epoll_pwait2 eventfd eventfd2 inotify_init inotify_init1 inotify_add_watch "
    "inotify_rm_watch io_setup io_destroy io_submit io_cancel io_getevents",
    /* Sockets, once made, and the IPC of the cell's own namespace. */
    "bind listen accept accept4 connect shutdown getsockname getpeername getsockopt setsockopt "
    "sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg shmget shmat shmdt shmctl semget semop "
    "semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink mq_timedsend mq_timedreceive "
    "mq_notify mq_getsetattr",
};

/* These calls are refused on purpose, so they get EPERM, which tells a reader more than ENOSYS. */
static const char FORBIDDEN[] = "mount umount2 pivot_root chroot setns add_key request_key keyctl "
                                "bpf perf_event_open userfaultfd";

static const unsigned long NAMESPACES[] = {CLONE_NEWUSER,  CLONE_NEWNS,  CLONE_NEWPID,
                                           CLONE_NEWNET,   CLONE_NEWIPC, CLONE_NEWUTS,
                                           CLONE_NEWCGROUP};

static bool add_named(scmp_filter_ctx rules, uint32_t action, const char *names) {
    SCOPED_POOL(local);
    const Strings list = strings_split(local, names, ' ');
    EACH (name, list) {
        const int call = seccomp_syscall_resolve_name(*name);
        if (call >= 0 && seccomp_rule_add(rules, action, call, 0) != 0)
            return false;
    }
    return true;
}

static bool allow_sockets(scmp_filter_ctx rules) {
    /* Other families, vsock among them, are not confined by a network namespace. */
    static const unsigned FAMILIES[] = {AF_UNIX, AF_INET, AF_INET6};
    for (size_t i = 0; i < LENGTH(FAMILIES); i++)
        if (seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1,
                             SCMP_A0(SCMP_CMP_EQ, FAMILIES[i], 0)) != 0)
            return false;

    /* The C library lists network interfaces through NETLINK_ROUTE. */
    if (seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(socket), 2,
                         SCMP_A0(SCMP_CMP_EQ, AF_NETLINK, 0),
                         SCMP_A2(SCMP_CMP_EQ, NETLINK_ROUTE, 0)) != 0)
        return false;
    return seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(socketpair), 1,
                            SCMP_A0(SCMP_CMP_EQ, AF_UNIX, 0)) == 0;
}

static bool add_allowlist(scmp_filter_ctx rules) {
    for (size_t i = 0; i < LENGTH(ALLOWED); i++)
        if (!add_named(rules, SCMP_ACT_ALLOW, ALLOWED[i]))
            return false;
    if (!allow_sockets(rules))
        return false;
    return add_named(rules, SCMP_ACT_ERRNO(EPERM), FORBIDDEN);
}

/* Refuses the call if its argument with that number, masked with `mask`, equals `value`. */
static bool refuse_if(scmp_filter_ctx rules, int call, unsigned argument, uint64_t mask,
                      uint64_t value) {
    return seccomp_rule_add(rules, SCMP_ACT_ERRNO(EPERM), call, 1,
                            SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value)) == 0;
}

static bool add_refusals(scmp_filter_ctx rules) {
    /* A new user namespace would give a process all capabilities again. */
    for (size_t i = 0; i < LENGTH(NAMESPACES); i++) {
        if (!refuse_if(rules, SCMP_SYS(clone), 0, NAMESPACES[i], NAMESPACES[i]))
            return false;
        if (!refuse_if(rules, SCMP_SYS(unshare), 0, NAMESPACES[i], NAMESPACES[i]))
            return false;
    }

    /* A program could lower the limits of PID 1, which has the same user and reports on it. */
    if (!refuse_if(rules, SCMP_SYS(prlimit64), 0, LOW_BITS, 1))
        return false;

    /* These two push input into a terminal, as if its user had typed it. */
    if (!refuse_if(rules, SCMP_SYS(ioctl), 1, LOW_BITS, TIOCSTI))
        return false;
    return refuse_if(rules, SCMP_SYS(ioctl), 1, LOW_BITS, TIOCLINUX);
}

/* A call that sets a file's mode, and which of its arguments are the mode and the flags of open. */
typedef struct {
    const char *name;
    unsigned mode;
    unsigned flags; /* 0 if it has none */
} ModeCall;

static const ModeCall MODE_CALLS[] = {
    {"chmod", .mode = 1},
    {"fchmod", .mode = 1},
    {"fchmodat", .mode = 2},
    {"fchmodat2", .mode = 2},
    {"creat", .mode = 1},
    {"mknod", .mode = 1},
    {"mknodat", .mode = 2},
    {"open", .mode = 2, .flags = 1},
    {"openat", .mode = 3, .flags = 2},
};

static bool refuse_mode_in(scmp_filter_ctx rules, const ModeCall *call, uint64_t bit) {
    const int number = seccomp_syscall_resolve_name(call->name);
    if (number < 0)
        return true;
    if (call->flags == 0)
        return refuse_if(rules, number, call->mode, bit, bit);

    /* open reads its mode only with one of these flags. Without, the argument may hold anything. */
    static const uint64_t CREATES[] = {O_CREAT, O_TMPFILE & ~O_DIRECTORY};
    for (size_t i = 0; i < LENGTH(CREATES); i++) {
        const struct scmp_arg_cmp has_bit = SCMP_CMP(call->mode, SCMP_CMP_MASKED_EQ, bit, bit);
        const struct scmp_arg_cmp creates =
            SCMP_CMP(call->flags, SCMP_CMP_MASKED_EQ, CREATES[i], CREATES[i]);
        if (seccomp_rule_add(rules, SCMP_ACT_ERRNO(EPERM), number, 2, has_bit, creates) != 0)
            return false;
    }
    return true;
}

static bool refuse_mode(scmp_filter_ctx rules, uint64_t bit) {
    for (size_t i = 0; i < LENGTH(MODE_CALLS); i++)
        if (!refuse_mode_in(rules, &MODE_CALLS[i], bit))
            return false;
    return true;
}

/* An agent writes to the host's folders as their owner, so it may leave no setuid program. */
static bool add_agents_refusals(scmp_filter_ctx rules) {
    if (!add_refusals(rules))
        return false;
    if (!refuse_mode(rules, S_ISUID))
        return false;
    if (!refuse_mode(rules, S_ISGID))
        return false;

    /* openat2 takes its mode in a structure, which no filter can read. */
    return add_named(rules, SCMP_ACT_ERRNO(ENOSYS), "openat2");
}

static void free_rules(void *rules) {
    seccomp_release(rules);
}

/* libseccomp writes a program only to a descriptor. */
static bool export_program(scmp_filter_ctx rules, Buf *program) {
    SCOPED_FD int file = memfd_create("filter", MFD_CLOEXEC);
    if (file < 0)
        return false;
    if (seccomp_export_bpf(rules, file) != 0)
        return false;
    if (lseek(file, 0, SEEK_SET) != 0)
        return false;
    return fd_read(file, BPF_MAXINSNS * sizeof(struct sock_filter), program);
}

static bool compile(Pool *pool, uint32_t default_action, bool (*add_rules)(scmp_filter_ctx),
                    Buf *program) {
    SCOPED_POOL(local);
    *program = buf_new(pool);
    scmp_filter_ctx rules = seccomp_init(default_action);
    if (!rules)
        return false;
    pool_defer(local, free_rules, rules);

    /* Calls of another architecture have other numbers, so they are all refused. libseccomp checks
     * the architecture first, and counts x32 as another one. */
    if (seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)) != 0)
        return false;
    if (seccomp_attr_set(rules, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE) != 0)
        return false;
    if (!add_rules(rules))
        return false;
    return export_program(rules, program);
}

bool syscall_filter_compile(Pool *pool, bool writes_on_host, SyscallFilter *filter, Error *error) {
    if (!compile(pool, SCMP_ACT_ALLOW, writes_on_host ? add_agents_refusals : add_refusals,
                 &filter->refusals))
        return FAIL(error, "libseccomp cannot compile the system-call filter");
    if (!compile(pool, SCMP_ACT_ERRNO(ENOSYS), add_allowlist, &filter->allowlist))
        return FAIL(error, "libseccomp cannot compile the system-call filter");
    if (!compile(pool, SCMP_ACT_ALLOW, syscall_watch_add_rules, &filter->watched))
        return FAIL(error, "libseccomp cannot compile the system-call filter");
    return true;
}

static bool load(const Buf *bytes) {
    const struct sock_fprog program = {
        .len = (unsigned short)(bytes->size / sizeof(struct sock_filter)),
        .filter = (struct sock_filter *)(void *)bytes->data};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

bool syscall_filter_load(const SyscallFilter *filter, Error *error) {
    if (!load(&filter->refusals))
        return FAIL_ERRNO(error, "cannot load the system-call filter");
    if (!load(&filter->allowlist))
        return FAIL_ERRNO(error, "cannot load the system-call filter");
    return true;
}

/* Only the sanitizers need madvise, sigaltstack and futex. */
static bool add_descriptors_only(scmp_filter_ctx rules) {
    return add_named(rules, SCMP_ACT_ALLOW,
                     "read pread64 lseek write brk mmap munmap mremap exit_group "
                     "madvise sigaltstack futex");
}

bool syscall_filter_keep_to_descriptors(Error *error) {
    SCOPED_POOL(local);
    Buf program;
    if (!compile(local, SCMP_ACT_ERRNO(ENOSYS), add_descriptors_only, &program))
        return FAIL(error, "libseccomp cannot compile the system-call filter");

    /* The kernel takes a filter from an unprivileged process only after this. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return FAIL_ERRNO(error, "cannot load the system-call filter");
    if (!load(&program))
        return FAIL_ERRNO(error, "cannot load the system-call filter");
    return true;
}
