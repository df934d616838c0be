/* Warrant's own end of the sandbox. */
#include "examiner/sandbox/sandbox.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "examiner/sandbox/cgroup.h"
#include "examiner/sandbox/launcher.h"
#include "examiner/sandbox/live_mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/user_ids.h"
#include "examiner/snapshot/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct Sandbox {
    pid_t launcher;
    int channel;
    HostFeatures host_features;
};

uid_t sandbox_tree_owner(bool is_bare) {
    return !is_bare && geteuid() == 0 ? UNPRIVILEGED_USER : UNPACK_OWN;
}

static void stop(void *thing) {
    Sandbox *sandbox = thing;
    fd_close(&sandbox->channel);
    if (sandbox->launcher > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(sandbox->launcher, NULL, 0));
}

/* In a session of its own, so that Ctrl-C reaches only warrant, which then ends it in order. */
static bool spawn_launcher(Sandbox *sandbox, Error *error) {
    char name[] = SANDBOX_LAUNCHER;
    char *const arguments[] = {name, NULL};
    char *const no_variables[] = {NULL};
    SCOPED_FD int far_end = -1;
    if (!channel_open(&sandbox->channel, &far_end))
        return FAIL_ERRNO(error, "cannot open a channel");
    SCOPED_FD int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return FAIL_ERRNO(error, "cannot start /proc/self/exe");

    /* The channel comes last, because `null` may have the number that the channel is to get. */
    const Redirection redirections[] = {
        {.from = null, .to = STDIN_FILENO},
        {.from = null, .to = STDOUT_FILENO},
        {.from = far_end, .to = LAUNCHER_CHANNEL},
    };
    const ProcessSetup setup = {
        .program = "/proc/self/exe",
        .words = arguments,
        .variables = no_variables,
        .redirections = redirections,
        .redirection_count = LENGTH(redirections),
        .signals = SIGNALS_RESET,
        .has_own_session = true,
    };
    if (!process_start(&setup, &sandbox->launcher))
        return FAIL_ERRNO(error, "cannot start /proc/self/exe");
    return true;
}

/* Starts the launcher's next step, and waits for it. The plan goes with descriptors. */
static bool exchange(Sandbox *sandbox, const SandboxPlan *plan, const int *fds, size_t count,
                     Error *error) {
    Progress progress;
    if (!channel_send(sandbox->channel, &plan->terms, sizeof plan->terms, fds, count))
        return FAIL_ERRNO(error, "the launcher does not answer");
    if (count > 0 && !live_send(plan, sandbox->channel, error))
        return false;
    if (!channel_receive(sandbox->channel, &progress, sizeof progress, NULL, 0))
        return FAIL_ERRNO(error, "the launcher does not answer");
    if (!progress.worked)
        *error = progress.error;
    sandbox->host_features = progress.host_features;
    return progress.worked;
}

HostFeatures sandbox_means(const Sandbox *sandbox) {
    return sandbox->host_features;
}

bool sandbox_start(Pool *pool, const SandboxPlan *plan, Sandbox **sandbox, Error *error) {
    SCOPED_POOL(local);
    Sandbox *started = POOL_NEW(pool, Sandbox);
    const Buf packed = plan_pack(local, plan);
    SCOPED_FD int payload = payload_seal(&packed);
    started->channel = -1;
    pool_defer(pool, stop, started);
    if (payload < 0)
        return FAIL_ERRNO(error, "cannot make a file in memory");
    SCOPED_FD int cgroup = plan->terms.is_bare ? -1 : cgroup_open_delegated();
    const int fds[PLAN_FDS] = {[PLAN_PAYLOAD] = payload, [PLAN_CGROUP] = cgroup};
    if (!spawn_launcher(started, error) || !exchange(started, plan, NULL, 0, error) ||
        (!plan->terms.is_bare && !user_ids_map_launcher(started->launcher, error)) ||
        !exchange(started, plan, fds, cgroup < 0 ? PLAN_CGROUP : PLAN_FDS, error))
        return false;
    *sandbox = started;
    return true;
}

bool sandbox_submit(const Sandbox *sandbox, const Job *job, JobHandle *job_handle, Error *error) {
    SCOPED_POOL(local);
    const Buf packed = script_pack(local, job);
    SCOPED_FD int script = payload_seal(&packed);
    SCOPED_FD int output = memfd_create("output", MFD_CLOEXEC);
    SCOPED_FD int channel = -1;
    SCOPED_FD int reply = -1;
    if (script < 0 || output < 0 || !channel_open(&channel, &reply))
        return FAIL_ERRNO(error, "cannot prepare a check's run");
    const int fds[JOB_FDS] = {[JOB_REPLY] = reply,
                              [JOB_SCRIPT] = script,
                              [JOB_OUTPUT] = output,
                              [JOB_STREAM] = job->stream};
    if (!channel_send(sandbox->channel, &job->terms, sizeof job->terms, fds,
                      job->terms.streams == STREAMS_RECORDED ? JOB_STREAM : JOB_FDS))
        return FAIL_ERRNO(error, "the launcher does not answer");
    *job_handle = (JobHandle){fd_take(&channel), fd_take(&output)};
    return true;
}

bool sandbox_let_go(const JobHandle *job_handle, Error *error) {
    /* A job that got no cell has ended already, and its outcome says so. */
    return channel_send(job_handle->channel, "", 1, NULL, 0) || errno == EPIPE ||
           errno == ECONNRESET || FAIL_ERRNO(error, "cannot start a check");
}

bool sandbox_await(const JobHandle *job_handle, Error *error) {
    struct pollfd event = {job_handle->channel, POLLIN, 0};
    while (interrupt_check(error)) {
        const int ready = poll(&event, 1, 100);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready > 0 || FAIL_ERRNO(error, "cannot wait for a cell");
    }
    return false;
}

bool sandbox_read_output(const JobHandle *job_handle, Buf *output, Error *error) {
    return (lseek(job_handle->output, 0, SEEK_SET) == 0 &&
            fd_read(job_handle->output, GIB + 2 * SANDBOX_LARGEST_REPORT, output)) ||
           FAIL_ERRNO(error, "cannot read a cell's output");
}

void sandbox_collect(const JobHandle *job_handle, Outcome *outcome) {
    if (channel_receive(job_handle->channel, outcome, sizeof *outcome, NULL, 0))
        return;
    /* The builder's code may have run, and may be why. */
    *outcome = (Outcome){
        .result = RESULT_ERROR, .cause = CAUSE_LOST, .exit_status = -1, .started = clock_now()};
    error_set(&outcome->detail, "the check was killed from outside");
}

void sandbox_release(JobHandle *job_handle) {
    fd_close(&job_handle->channel);
    fd_close(&job_handle->output);
}
