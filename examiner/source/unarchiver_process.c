#include "examiner/source/unarchiver_process.h"

#include "base/process.h"
#include "examiner/sandbox/seccomp.h"
#include "examiner/source/unarchiver.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    pid_t pid;
    FILE *records;
} Unarchiver;

static void stop_unarchiver(void *opaque) {
    const Unarchiver *unarchiver = opaque;
    if (unarchiver->pid > 0) {
        (void)kill(unarchiver->pid, SIGKILL); /* our own child, not yet waited for */
        (void)TEMP_FAILURE_RETRY(waitpid(unarchiver->pid, NULL, 0));
    }
    (void)fclose(unarchiver->records);
}

static bool start_process(int archive, int records, pid_t *pid, Error *error) {
    char name[] = UNARCHIVER_NAME;
    char *const arguments[] = {name, NULL};
    char *const no_variables[] = {NULL};
    const Redirection streams[] = {
        {.from = archive, .to = STDIN_FILENO},
        {.from = records, .to = STDOUT_FILENO},
    };
    const ProcessSetup setup = {
        .program = "/proc/self/exe",
        .words = arguments,
        .variables = no_variables,
        .redirections = streams,
        .redirection_count = LENGTH(streams),
    };
    if (!process_start(&setup, pid))
        return FAIL_ERRNO(error, "cannot start /proc/self/exe to read an archive");
    return true;
}

bool unarchiver_start(Pool *pool, int archive, FILE **records, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_ERRNO(error, "cannot make a pipe");
    SCOPED_FD int writing_end = ends[1];
    Unarchiver *unarchiver = POOL_NEW(pool, Unarchiver);
    unarchiver->records = fdopen(ends[0], "r");
    if (!unarchiver->records)
        die("out of memory");
    pool_defer(pool, stop_unarchiver, unarchiver);
    *records = unarchiver->records;
    return start_process(archive, writing_end, &unarchiver->pid, error);
}

static bool write_records(void *unused, const void *bytes, size_t size, Error *error) {
    (void)unused;
    if (fwrite(bytes, 1, size, stdout) != size)
        return FAIL_ERRNO(error, "cannot write to the pipe");
    return true;
}

static bool confine(Error *error) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
        return FAIL_ERRNO(error, "cannot arrange to end with warrant");
    /* Leave only the archive on standard input and the pipe on standard output. */
    closefrom(STDERR_FILENO);
    return syscall_filter_keep_to_descriptors(error);
}

_Noreturn void unarchiver_main(void) {
    SCOPED_POOL(pool);
    const Sink records = {write_records, NULL};
    Error failure;
    Error error;
    bool is_sent = false;

    /* The locale comes first, since no file can be opened once the process is confined. */
    unarchiver_choose_locale(pool, STDIN_FILENO);
    if (confine(&failure))
        is_sent = unarchiver_convert(STDIN_FILENO, records, &error);
    else
        is_sent = unarchiver_send_failure(records, &failure, &error);

    if (!is_sent || fflush(stdout) != 0)
        _exit(1);
    _exit(0);
}
