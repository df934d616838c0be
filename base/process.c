#include "base/process.h"

#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_NOT_STARTED = 127, STATUS_AFTER_SIGNAL = 128, INTERRUPT_CHECK_MILLISECONDS = 50 };

/* For the calls that prepare a start. With valid arguments they fail only for want of memory. */
static void must_succeed(int result) {
    if (result != 0)
        die("out of memory");
}

static sigset_t no_signals(void) {
    sigset_t set;
    must_succeed(sigemptyset(&set));
    return set;
}

/* The signals that get their default action back. */
static sigset_t signals_to_reset(ProcessSignals signals) {
    sigset_t set = no_signals();
    if (signals == SIGNALS_RESET)
        must_succeed(sigfillset(&set));
    if (signals == SIGNALS_UNIGNORED) {
        must_succeed(sigaddset(&set, SIGPIPE));
        must_succeed(sigaddset(&set, SIGXFSZ));
    }
    return set;
}

static bool unblocks_signals(ProcessSignals signals) {
    return signals == SIGNALS_UNBLOCKED || signals == SIGNALS_RESET;
}

static void describe_files(const ProcessSetup *setup, posix_spawn_file_actions_t *files) {
    must_succeed(posix_spawn_file_actions_init(files));
    for (size_t i = 0; i < setup->redirection_count; i++) {
        const Redirection *redirection = &setup->redirections[i];
        must_succeed(posix_spawn_file_actions_adddup2(files, redirection->from, redirection->to));
    }
    if (setup->folder)
        must_succeed(posix_spawn_file_actions_addchdir_np(files, setup->folder));
}

static void describe_attributes(const ProcessSetup *setup, posix_spawnattr_t *attributes) {
    const sigset_t reset = signals_to_reset(setup->signals);
    const sigset_t blocked = no_signals();
    short flags = POSIX_SPAWN_SETSIGDEF;
    if (unblocks_signals(setup->signals))
        flags |= POSIX_SPAWN_SETSIGMASK;
    if (setup->has_own_session)
        flags |= POSIX_SPAWN_SETSID;

    must_succeed(posix_spawnattr_init(attributes));
    must_succeed(posix_spawnattr_setsigdefault(attributes, &reset));
    must_succeed(posix_spawnattr_setsigmask(attributes, &blocked));
    must_succeed(posix_spawnattr_setflags(attributes, flags));
}

/* Returns an errno value, or 0. */
static int start_by_spawn(const ProcessSetup *setup, pid_t *pid) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    describe_files(setup, &files);
    describe_attributes(setup, &attributes);

    const int failure =
        posix_spawnp(pid, setup->program, &files, &attributes, setup->words, setup->variables);
    (void)posix_spawn_file_actions_destroy(&files);
    (void)posix_spawnattr_destroy(&attributes);
    return failure;
}

bool process_die_with(pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
        return false;
    /* The kernel sends no signal for a parent that had ended before the call. */
    return getppid() == parent;
}

static bool apply_redirection(const Redirection *redirection) {
    /* dup2 onto the same number does nothing, and would leave close-on-exec set. */
    if (redirection->from == redirection->to)
        return fcntl(redirection->to, F_SETFD, 0) == 0;
    return dup2(redirection->from, redirection->to) >= 0;
}

static bool apply_signals(ProcessSignals signals) {
    const sigset_t reset = signals_to_reset(signals);
    const sigset_t blocked = no_signals();
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&reset, number) == 1)
            (void)signal(number, SIG_DFL); /* fails for SIGKILL and SIGSTOP, which never change */
    if (!unblocks_signals(signals))
        return true;
    return sigprocmask(SIG_SETMASK, &blocked, NULL) == 0;
}

static bool become_account(const Account *account) {
    /* The user comes last, because only root may change the groups. */
    if (setgroups(0, NULL) != 0)
        return false;
    if (setgid(account->group) != 0)
        return false;
    return setuid(account->user) == 0;
}

/* Another thread may have held a lock at the fork, so the child must not allocate memory. */
static bool prepare_child(const ProcessSetup *setup, pid_t parent) {
    for (size_t i = 0; i < setup->redirection_count; i++)
        if (!apply_redirection(&setup->redirections[i]))
            return false;
    if (setup->folder && chdir(setup->folder) != 0)
        return false;
    if (setup->has_own_session && setsid() < 0)
        return false;
    if (!apply_signals(setup->signals))
        return false;
    if (setup->account && !become_account(setup->account))
        return false;
    /* This comes last, because a change of user makes the kernel forget the request. */
    if (setup->dies_with_parent && !process_die_with(parent))
        return false;
    return true;
}

static _Noreturn void run_child(const ProcessSetup *setup, pid_t parent, int report) {
    if (prepare_child(setup, parent))
        execvpe(setup->program, setup->words, setup->variables);

    const int failure = errno;
    const bool is_reported = fd_write(report, &failure, sizeof failure);
    (void)is_reported; /* if it is not, the parent still sees the status */
    _exit(STATUS_NOT_STARTED);
}

/* Returns an errno value, or 0. */
static int start_by_fork(const ProcessSetup *setup, pid_t *pid) {
    /* The child writes its errno to this pipe. A successful exec closes it with nothing written. */
    SCOPED_FD int report_reader = -1;
    SCOPED_FD int report_writer = -1;
    if (!fd_open_pipe(&report_reader, &report_writer))
        return errno;

    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0)
        return errno;
    if (child == 0)
        run_child(setup, parent, report_writer);

    int failure = 0;
    fd_close(&report_writer);
    if (TEMP_FAILURE_RETRY(read(report_reader, &failure, sizeof failure)) > 0) {
        (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
        return failure;
    }
    *pid = child;
    return 0;
}

bool process_start(const ProcessSetup *setup, pid_t *pid) {
    /* posix_spawn is quicker, because it does not copy our page tables. But it can neither change
     * the user nor ask for a signal at the parent's death. */
    const bool needs_fork = setup->account || setup->dies_with_parent;
    const int failure = needs_fork ? start_by_fork(setup, pid) : start_by_spawn(setup, pid);
    errno = failure;
    return failure == 0;
}

static bool wait_passing_interrupt(pid_t pid, int *status) {
    SCOPED_FD int ended = (int)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd watched = {.fd = ended, .events = POLLIN};
    Error interrupted;
    while (ended >= 0 && poll(&watched, 1, INTERRUPT_CHECK_MILLISECONDS) <= 0) {
        if (!interrupt_check(&interrupted)) {
            (void)kill(pid, SIGINT); /* our own child, not yet waited for */
            break;
        }
    }
    return TEMP_FAILURE_RETRY(waitpid(pid, status, 0)) == pid;
}

static bool store_input(int fd, const Buf *input) {
    if (input && !fd_write(fd, input->data, input->size))
        return false;
    return lseek(fd, 0, SEEK_SET) == 0;
}

static bool read_output(Pool *pool, int fd, Buf *bytes) {
    *bytes = buf_new(pool);
    if (lseek(fd, 0, SEEK_SET) != 0)
        return false;
    return fd_read(fd, GIB, bytes);
}

static bool collect_exit(Pool *pool, pid_t pid, int out, int err, Exit *exit) {
    int status = 0;
    if (!wait_passing_interrupt(pid, &status))
        return false;
    if (!read_output(pool, out, &exit->out))
        return false;
    if (!read_output(pool, err, &exit->err))
        return false;
    exit->status = WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_AFTER_SIGNAL + WTERMSIG(status);
    return true;
}

bool process_run(Pool *pool, const Launch *launch, Exit *exit, Error *error) {
    SCOPED_POOL(local);
    /* The streams are files in memory, not pipes, so neither side ever waits for the other. */
    SCOPED_FD int input = memfd_create("input", MFD_CLOEXEC);
    SCOPED_FD int out = memfd_create("out", MFD_CLOEXEC);
    SCOPED_FD int err = memfd_create("err", MFD_CLOEXEC);
    const bool has_streams = input >= 0 && out >= 0 && err >= 0;
    if (!has_streams || !store_input(input, launch->input))
        return FAIL_ERRNO(error, "cannot make a file in memory");

    const Redirection streams[] = {
        {.from = launch->input_fd ? *launch->input_fd : input, .to = STDIN_FILENO},
        {.from = out, .to = STDOUT_FILENO},
        {.from = err, .to = STDERR_FILENO},
    };
    const ProcessSetup setup = {
        .program = launch->program,
        .words = strings_terminated(local, &launch->words),
        .variables = launch->variables ? launch->variables : environ,
        .redirections = streams,
        .redirection_count = LENGTH(streams),
        .signals = launch->account ? SIGNALS_UNBLOCKED : SIGNALS_RESET,
        .has_own_session = true,
        .account = launch->account,
    };
    pid_t pid = 0;
    if (!process_start(&setup, &pid))
        return FAIL_ERRNO(error, "cannot start %s", launch->program);
    if (!collect_exit(pool, pid, out, err, exit))
        return FAIL_ERRNO(error, "cannot hear from %s", launch->program);
    return true;
}
