#include "examiner/sandbox/program.h"

#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/split/syscall_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <utmp.h>

static bool set_standard_streams(int input, int output, int errors) {
    if (dup2(input, STDIN_FILENO) < 0)
        return false;
    if (dup2(output, STDOUT_FILENO) < 0)
        return false;
    return dup2(errors, STDERR_FILENO) >= 0;
}

/* Until login_tty, standard input is the job's stream, which takes the outer side to warrant. */
static bool use_terminal(void) {
    int outer = -1;
    int inner = -1;
    if (openpty(&outer, &inner, NULL, NULL, NULL) != 0)
        return false;
    if (!channel_send(STDIN_FILENO, "", 1, &outer, 1))
        return false;
    if (close(outer) != 0)
        return false;
    return login_tty(inner) == 0;
}

/* The pipes are made in the cell, so that its user owns them and can reopen them as /dev/stdout. */
static bool use_pipes(void) {
    enum { READING, WRITING };
    int pipes[3][2];
    for (size_t i = 0; i < LENGTH(pipes); i++)
        if (pipe2(pipes[i], O_CLOEXEC) != 0)
            return false;

    const int outer[] = {pipes[STDIN_FILENO][WRITING], pipes[STDOUT_FILENO][READING],
                         pipes[STDERR_FILENO][READING]};
    if (!channel_send(STDIN_FILENO, "", 1, outer, LENGTH(outer)))
        return false;
    if (setsid() < 0)
        return false;
    return set_standard_streams(pipes[STDIN_FILENO][READING], pipes[STDOUT_FILENO][WRITING],
                                pipes[STDERR_FILENO][WRITING]);
}

static bool arrange_streams(ProgramStreams streams) {
    if (streams == PROGRAM_ON_TERMINAL)
        return use_terminal();
    if (streams == PROGRAM_ON_PIPES)
        return use_pipes();
    if (streams == PROGRAM_INHERITS)
        return setsid() >= 0;

    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return false;
    return set_standard_streams(nothing, nothing, nothing);
}

/* Whether the supervisor watches the program's use of files: see split/file_use_check.h. */
static bool is_watched(const ProgramOwner *owner) {
    const CellPlan *plan = owner->plan;
    if (plan->kind == CELL_BARE || plan->context->plan.settings.is_first_edition)
        return false;

    /* Nothing is recorded of an interactive shell, so its user may look around. */
    if (plan->settings->streams != STREAMS_RECORDED)
        return false;

    /* Tests that cross the bridge have files of their own where the stand-ins would be. */
    const bool has_stand_ins = plan->kind == CELL_CHECK_SIDE && !plan->settings->tests.is_used;
    return has_stand_ins || owner->service > 0;
}

static bool submit_to_watch(const ProgramOwner *owner) {
    SCOPED_FD int listener = syscall_watch_begin(&owner->plan->context->filter.watched);
    if (listener < 0)
        return false;
    const CellReport report = {.kind = REPORT_WATCH, .service = owner->service};
    if (!channel_send(owner->channel, &report, sizeof report, &listener, 1))
        return false;

    /* The supervisor can read the memory only of a dumpable process. But the rest of the cell can
     * then trace this process too, so the channel to the supervisor must be closed first. */
    if (close(owner->channel) != 0)
        return false;
    return prctl(PR_SET_DUMPABLE, 1) == 0;
}

/* Runs in the child. Returns only on failure, with the cause in errno. */
static void execute(Pool *pool, const ProgramOwner *owner, const Strings *command,
                    ProgramStreams streams) {
    if (!arrange_streams(streams))
        return;
    if (is_watched(owner) && !submit_to_watch(owner))
        return;
    (void)execvp(command->items[0], strings_terminated(pool, command));
}

static bool fail_to_start(const char *program, int cause, Error *error) {
    if (cause == EBUSY)
        return FAIL(error,
                    "cannot watch %s: a container, or WSL with mirrored networking, already "
                    "listens to its system calls, and the kernel allows one listener",
                    program);
    errno = cause;
    return FAIL_ERRNO(error, "cannot start %s", program);
}

bool program_start(const ProgramOwner *owner, const Strings *command, ProgramStreams streams,
                   pid_t *pid, Error *error) {
    SCOPED_POOL(local);
    /* The child sends errno over this channel if it cannot start the program. A successful execve
     * closes the child's end, so the program itself can never claim that it did not start. */
    SCOPED_FD int parent_end = -1;
    SCOPED_FD int child_end = -1;
    int cause = 0;
    if (command->count == 0 || !channel_open(&parent_end, &child_end))
        return FAIL_ERRNO(error, "cannot start a process");

    *pid = fork();
    if (*pid < 0)
        return FAIL_ERRNO(error, "cannot start a process");
    if (*pid == 0) {
        execute(local, owner, command, streams);
        cause = errno;
        const bool is_sent = channel_send(child_end, &cause, sizeof cause, NULL, 0);
        _exit(is_sent ? 1 : 2);
    }

    fd_close(&child_end);
    if (channel_receive(parent_end, &cause, sizeof cause, NULL, 0))
        return fail_to_start(command->items[0], cause, error);
    return true;
}
