#include "builder/mcp/upstream.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Shorter than clients wait before they kill us, which would spare the server's own children. */
enum { GRACE_MILLISECONDS = 1000 };

typedef struct {
    int read;
    int write;
} Pipe;

#define SCOPED_PIPE __attribute__((cleanup(pipe_close))) Pipe

static void pipe_close(Pipe *ends) {
    fd_close(&ends->read);
    fd_close(&ends->write);
}

static bool pipe_open(Pipe *ends) {
    int fds[2];
    if (pipe2(fds, O_CLOEXEC) != 0)
        return false;
    *ends = (Pipe){fds[0], fds[1]};
    return true;
}

static _Noreturn void become_server(char **words, int input, int output, int news) {
    /* Signals that we ignore would stay ignored. */
    if (dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        signal(SIGPIPE, SIG_DFL) != SIG_ERR && signal(SIGXFSZ, SIG_DFL) != SIG_ERR)
        execvp(words[0], words);
    const int cause = errno;
    _exit(fd_write(news, &cause, sizeof cause) ? EXIT_FAILURE : 2);
}

bool upstream_start(const Strings *words, Upstream *server, Error *error) {
    SCOPED_POOL(local);
    SCOPED_PIPE input = {-1, -1};
    SCOPED_PIPE output = {-1, -1};
    SCOPED_PIPE news = {-1, -1};
    int cause = 0;
    if (!pipe_open(&input) || !pipe_open(&output) || !pipe_open(&news))
        return FAIL_ERRNO(error, "cannot make a pipe");
    if (!child_fork(&server->child, error))
        return false;
    if (server->child.pid == 0)
        become_server(strings_terminated(local, words), input.read, output.write, news.write);
    fd_close(&news.write);
    if (TEMP_FAILURE_RETRY(read(news.read, &cause, sizeof cause)) != 0) {
        child_reap(&server->child);
        errno = cause;
        return FAIL_ERRNO(error, "cannot start %s", words->items[0]);
    }
    server->input = fd_take(&input.write);
    server->output = fd_take(&output.read);
    return true;
}

bool upstream_stop(Upstream *server) {
    fd_close(&server->input);
    child_dismiss(&server->child, GRACE_MILLISECONDS);
    fd_close(&server->output);
    return child_reap(&server->child);
}
