#include "extras/contracts/lib/mcp/upstream.h"

#include "base/process.h"

#include <unistd.h>

/* Shorter than clients wait before they kill us. If we were killed first, the server would die with
 * us, but its own children would be left running. */
enum { GRACE_MILLISECONDS = 1000 };

bool upstream_start(const Strings *words, Upstream *server, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int our_input = -1;
    SCOPED_FD int its_input = -1;
    SCOPED_FD int our_output = -1;
    SCOPED_FD int its_output = -1;
    if (!fd_open_pipe(&its_input, &our_input))
        return FAIL_ERRNO(error, "cannot make a pipe");
    if (!fd_open_pipe(&our_output, &its_output))
        return FAIL_ERRNO(error, "cannot make a pipe");

    const Redirection streams[] = {
        {.from = its_input, .to = STDIN_FILENO},
        {.from = its_output, .to = STDOUT_FILENO},
    };
    const ProcessSetup setup = {
        .program = words->items[0],
        .words = strings_terminated(local, words),
        .variables = environ,
        .redirections = streams,
        .redirection_count = LENGTH(streams),
        .signals = SIGNALS_UNIGNORED,
        .has_own_session = true,
        .dies_with_parent = true,
    };
    pid_t pid = 0;
    if (!process_start(&setup, &pid))
        return FAIL_ERRNO(error, "cannot start %s", words->items[0]);
    if (!child_watch(&server->child, pid, error))
        return false;

    server->input = fd_take(&our_input);
    server->output = fd_take(&our_output);
    return true;
}

bool upstream_stop(Upstream *server) {
    fd_close(&server->input);
    child_terminate(&server->child, GRACE_MILLISECONDS);
    fd_close(&server->output);
    return child_reap(&server->child);
}
