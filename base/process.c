#include "base/process.h"

#include "base/interrupt.h"

#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3, NOT_STARTED = 127, AFTER_SIGNAL = 128 };

/* Returns an errno value. */
static int spawn(const Launch *launch, const int streams[static STREAMS], pid_t *pid) {
    SCOPED_POOL(local);
    posix_spawn_file_actions_t files;
    posix_spawnattr_t options;
    sigset_t all;
    sigset_t none;
    if (sigfillset(&all) || sigemptyset(&none) || posix_spawn_file_actions_init(&files) ||
        posix_spawn_file_actions_adddup2(&files, streams[0], STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&files, streams[1], STDOUT_FILENO) ||
        posix_spawn_file_actions_adddup2(&files, streams[2], STDERR_FILENO) ||
        posix_spawnattr_init(&options) || posix_spawnattr_setsigdefault(&options, &all) ||
        posix_spawnattr_setsigmask(&options, &none) ||
        posix_spawnattr_setflags(&options, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF |
                                               POSIX_SPAWN_SETSIGMASK))
        die("out of memory");
    const int failure = posix_spawnp(pid, launch->program, &files, &options,
                                     strings_terminated(local, &launch->words),
                                     launch->variables ? launch->variables : environ);
    (void)posix_spawn_file_actions_destroy(&files);
    (void)posix_spawnattr_destroy(&options);
    return failure;
}

/* posix_spawn cannot change the user. There may be threads, so the child only makes system calls.
 */
static int spawn_as(const Launch *launch, const int streams[static STREAMS], pid_t *pid) {
    SCOPED_POOL(local);
    char **words = strings_terminated(local, &launch->words);
    sigset_t none;
    *pid = fork();
    if (*pid != 0)
        return *pid < 0 ? errno : 0;
    for (int fd = 0; fd < STREAMS; fd++)
        if (dup2(streams[fd], fd) < 0)
            _exit(NOT_STARTED);
    if (setsid() >= 0 && sigemptyset(&none) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
        setgroups(0, NULL) == 0 && setgid(launch->account->group) == 0 &&
        setuid(launch->account->user) == 0)
        execvpe(launch->program, words, launch->variables ? launch->variables : environ);
    _exit(NOT_STARTED);
}

static bool await(pid_t pid, int *status) {
    enum { LOOK_MILLISECONDS = 50 };
    SCOPED_FD int ending = (int)syscall(SYS_pidfd_open, pid, 0);
    Error interrupted;
    while (ending >= 0 && poll(&(struct pollfd){ending, POLLIN, 0}, 1, LOOK_MILLISECONDS) <= 0)
        if (!interrupt_check(&interrupted)) {
            (void)kill(pid, SIGINT); /* our own child, not yet waited for */
            break;
        }
    return TEMP_FAILURE_RETRY(waitpid(pid, status, 0)) == pid;
}

static bool read_back(Pool *pool, int fd, Buf *bytes) {
    *bytes = buf_new(pool);
    return lseek(fd, 0, SEEK_SET) == 0 && fd_read(fd, GIB, bytes);
}

/* Its streams are files in memory, so neither side ever waits for the other. */
bool process_run(Pool *pool, const Launch *launch, Exit *exit, Error *error) {
    SCOPED_FD int input = memfd_create("input", MFD_CLOEXEC);
    SCOPED_FD int out = memfd_create("out", MFD_CLOEXEC);
    SCOPED_FD int err = memfd_create("err", MFD_CLOEXEC);
    const int streams[STREAMS] = {launch->input_fd ? *launch->input_fd : input, out, err};
    pid_t pid = 0;
    int status = 0;
    if (input < 0 || out < 0 || err < 0 ||
        (launch->input && !fd_write(input, launch->input->data, launch->input->size)) ||
        lseek(input, 0, SEEK_SET) != 0)
        return FAIL_ERRNO(error, "cannot make a file in memory");
    errno = launch->account ? spawn_as(launch, streams, &pid) : spawn(launch, streams, &pid);
    if (errno != 0)
        return FAIL_ERRNO(error, "cannot start %s", launch->program);
    if (!await(pid, &status) || !read_back(pool, out, &exit->out) ||
        !read_back(pool, err, &exit->err))
        return FAIL_ERRNO(error, "cannot hear from %s", launch->program);
    exit->status = WIFEXITED(status) ? WEXITSTATUS(status) : AFTER_SIGNAL + WTERMSIG(status);
    return true;
}
