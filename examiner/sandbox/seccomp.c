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

/* Not allowed either, but known: these get EPERM, which tells a reader more. */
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

static bool add_allowlist(scmp_filter_ctx rules) {
    /* Other families, vsock among them, are not confined by a network namespace. */
    static const unsigned FAMILIES[] = {AF_UNIX, AF_INET, AF_INET6};
    bool added = true;
    for (size_t i = 0; i < LENGTH(ALLOWED); i++)
        added &= add_named(rules, SCMP_ACT_ALLOW, ALLOWED[i]);
    for (size_t i = 0; i < LENGTH(FAMILIES); i++)
        added &= seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1,
                                  SCMP_A0(SCMP_CMP_EQ, FAMILIES[i], 0)) == 0;
    return added && add_named(rules, SCMP_ACT_ERRNO(EPERM), FORBIDDEN) &&
           seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(socket), 2,
                            SCMP_A0(SCMP_CMP_EQ, AF_NETLINK, 0),
                            SCMP_A2(SCMP_CMP_EQ, NETLINK_ROUTE, 0)) == 0 &&
           seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(socketpair), 1,
                            SCMP_A0(SCMP_CMP_EQ, AF_UNIX, 0)) == 0;
}

static bool refuse_if(scmp_filter_ctx rules, int call, unsigned argument, uint64_t mask,
                      uint64_t value) {
    return seccomp_rule_add(rules, SCMP_ACT_ERRNO(EPERM), call, 1,
                            SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value)) == 0;
}

/* The kernel ignores the high bits of these arguments, so the comparison must too. */
static bool add_refusals(scmp_filter_ctx rules) {
    bool added = true;
    for (size_t i = 0; i < LENGTH(NAMESPACES); i++)
        added &= refuse_if(rules, SCMP_SYS(clone), 0, NAMESPACES[i], NAMESPACES[i]) &&
                 refuse_if(rules, SCMP_SYS(unshare), 0, NAMESPACES[i], NAMESPACES[i]);
    /* The same user could otherwise lower the limits of PID 1, which reports on it. */
    return added && refuse_if(rules, SCMP_SYS(prlimit64), 0, LOW_BITS, 1) &&
           refuse_if(rules, SCMP_SYS(ioctl), 1, LOW_BITS, TIOCSTI) &&
           refuse_if(rules, SCMP_SYS(ioctl), 1, LOW_BITS, TIOCLINUX);
}

static bool refuse_mode(scmp_filter_ctx rules, uint64_t bit) {
    /* The place of the mode; and of the flags, without one of which it is not read. */
    static const struct {
        const char *name;
        unsigned mode;
        unsigned flags;
    } CALLS[] = {{"chmod", 1, 0},     {"fchmod", 1, 0}, {"fchmodat", 2, 0},
                 {"fchmodat2", 2, 0}, {"creat", 1, 0},  {"mknod", 1, 0},
                 {"mknodat", 2, 0},   {"open", 2, 1},   {"openat", 3, 2}};
    static const uint64_t CREATES[] = {O_CREAT, O_TMPFILE & ~O_DIRECTORY};
    bool added = true;
    for (size_t i = 0; i < LENGTH(CALLS); i++) {
        const int call = seccomp_syscall_resolve_name(CALLS[i].name);
        if (call >= 0 && CALLS[i].flags == 0)
            added &= refuse_if(rules, call, CALLS[i].mode, bit, bit);
        for (size_t j = 0; call >= 0 && CALLS[i].flags > 0 && j < LENGTH(CREATES); j++)
            added &= seccomp_rule_add(
                         rules, SCMP_ACT_ERRNO(EPERM), call, 2,
                         SCMP_CMP(CALLS[i].mode, SCMP_CMP_MASKED_EQ, bit, bit),
                         SCMP_CMP(CALLS[i].flags, SCMP_CMP_MASKED_EQ, CREATES[j], CREATES[j])) == 0;
    }
    return added;
}

/* No filter can read the mode that openat2 is given. */
static bool add_agents_refusals(scmp_filter_ctx rules) {
    return add_refusals(rules) && refuse_mode(rules, S_ISUID) && refuse_mode(rules, S_ISGID) &&
           add_named(rules, SCMP_ACT_ERRNO(ENOSYS), "openat2");
}

static void free_rules(void *rules) {
    seccomp_release(rules);
}

/* libseccomp checks the architecture first, and takes x32 for a foreign one. */
static bool compile(Pool *pool, uint32_t otherwise, bool (*add)(scmp_filter_ctx), Buf *program) {
    SCOPED_POOL(local);
    SCOPED_FD int file = memfd_create("filter", MFD_CLOEXEC);
    scmp_filter_ctx rules = seccomp_init(otherwise);
    pool_defer(local, free_rules, rules);
    *program = buf_new(pool);
    return file >= 0 && rules &&
           seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)) == 0 &&
           seccomp_attr_set(rules, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE) == 0 && add(rules) &&
           seccomp_export_bpf(rules, file) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
           fd_read(file, BPF_MAXINSNS * sizeof(struct sock_filter), program);
}

bool syscall_filter_compile(Pool *pool, bool writes_on_host, SyscallFilter *filter, Error *error) {
    return (compile(pool, SCMP_ACT_ALLOW, writes_on_host ? add_agents_refusals : add_refusals,
                    &filter->refusals) &&
            compile(pool, SCMP_ACT_ERRNO(ENOSYS), add_allowlist, &filter->allowlist) &&
            compile(pool, SCMP_ACT_ALLOW, watch_add_rules, &filter->watched)) ||
           FAIL(error, "libseccomp cannot compile the system-call filter");
}

static bool load(const Buf *bytes) {
    const struct sock_fprog program = {(unsigned short)(bytes->size / sizeof(struct sock_filter)),
                                       (struct sock_filter *)(void *)bytes->data};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

bool syscall_filter_load(const SyscallFilter *filter, Error *error) {
    return (load(&filter->refusals) && load(&filter->allowlist)) ||
           FAIL_ERRNO(error, "cannot load the system-call filter");
}

/* The sanitizers need the last three. */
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
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || !load(&program))
        return FAIL_ERRNO(error, "cannot load the system-call filter");
    return true;
}
