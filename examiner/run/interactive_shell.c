#include "examiner/run/interactive_shell.h"

#include "examiner/run/stdio_relay.h"

#include <sys/socket.h>
#include <unistd.h>

/* `check` runs the check's own command, $1, in the folder in which the shell starts. */
#define DEFINE_CHECK "eval \"check() (cd ${PWD@Q} && exec $1 \\\"\\$@\\\")\"; export -f check; "

static const char INTERACTIVE_SHELL[] =
    DEFINE_CHECK "echo 'Type check to run this check, and exit to leave. Nothing here is kept.'; "
                 "PS1='$WARRANT_CHECK_ID:\\w\\$ ' exec bash --norc -i";
static const char PIPED_SHELL[] = DEFINE_CHECK "exec bash 2>&1";

static Strings shell_command(Pool *pool, const Strings *own, bool on_terminal) {
    Strings words = {0};
    Strings command = {0};
    EACH (word, *own)
        VEC_PUSH(pool, &words, text_shell_quote(pool, *word));

    VEC_PUSH(pool, &command, "bash");
    VEC_PUSH(pool, &command, "-c");
    VEC_PUSH(pool, &command, on_terminal ? INTERACTIVE_SHELL : PIPED_SHELL);
    VEC_PUSH(pool, &command, "bash");
    VEC_PUSH(pool, &command, strings_join(pool, &words, " "));
    return command;
}

static void turn_into_shell(Pool *pool, Streams streams, Job *job) {
    /* Start even if a program is missing, since the shell is the place to find out why. */
    job->needs.count = 0;
    job->command = shell_command(pool, &job->command, streams == STREAMS_TERMINAL);
    job->settings.streams = streams;
    job->settings.limits.timeout = SANDBOX_NO_TIMEOUT;

    const Strings own = job->env;
    job->env = (Strings){0};
    VEC_PUSH(pool, &job->env, relay_term(pool, streams));
    EACH (variable, own)
        VEC_PUSH(pool, &job->env, *variable);
}

bool shell_run(const RunOptions *options, const Check *check, const Crossing *crossing,
               Outcome *outcome, Error *error) {
    SCOPED_POOL(local);
    __attribute__((cleanup(sandbox_release))) JobHandle job_handle = {-1, -1};
    const Streams streams = relay_streams(STREAMS_DATA);
    RunEnv run_env;
    Job job;
    int ends[2];
    if (!run_env_open(local, local, options, NULL, &run_env, error))
        return false;
    if (!run_env_job(local, &run_env, check, crossing, &(uint64_t){0}, NULL, &job, error))
        return false;
    if (setup_failure(&run_env.steps))
        return FAIL(error, "step %zu of setup failed; `warrant verify` shows its output",
                    run_env.steps.count);

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, "cannot open a channel");
    SCOPED_FD int stream = ends[0];
    SCOPED_FD int far_end = ends[1];
    job.stream = far_end;
    turn_into_shell(local, streams, &job);
    if (!sandbox_submit(run_env.sandbox, &job, &job_handle, error))
        return false;
    /* Close our copy of the cell's end, or the relay would never see the shell finish. */
    fd_close(&far_end);

    if (!relay_join(streams, stream, STDOUT_FILENO, error))
        return false;
    if (!sandbox_await(&job_handle, error))
        return false;

    sandbox_collect(&job_handle, outcome);
    return true;
}
