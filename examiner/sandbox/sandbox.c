/* The part of the sandbox that runs in warrant's own process. */
#include "examiner/sandbox/sandbox.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "examiner/sandbox/cgroup.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/launcher_protocol.h"
#include "examiner/sandbox/live_mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/serialize.h"
#include "examiner/sandbox/user_ids.h"
#include "examiner/snapshot/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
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

/* The launcher ends when its channel closes, once it has waited for its supervisors. */
static void stop_launcher(void *thing) {
    Sandbox *sandbox = thing;
    fd_close(&sandbox->channel);
    if (sandbox->launcher > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(sandbox->launcher, NULL, 0));
}

/* The launcher gets a session of its own, so that Ctrl-C reaches only warrant, which then ends the
 * sandbox in order. */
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

static bool await_progress(Sandbox *sandbox, Error *error) {
    Progress progress;
    if (!channel_receive(sandbox->channel, &progress, sizeof progress, NULL, 0))
        return FAIL_ERRNO(error, "the launcher does not answer");
    sandbox->host_features = progress.host_features;
    if (!progress.worked) {
        *error = progress.error;
        return false;
    }
    return true;
}

static bool make_namespaces(Sandbox *sandbox, const PlanSettings *settings, Error *error) {
    if (!channel_send(sandbox->channel, settings, sizeof *settings, NULL, 0))
        return FAIL_ERRNO(error, "the launcher does not answer");
    if (!await_progress(sandbox, error))
        return false;
    if (settings->is_bare)
        return true;

    /* The launcher could map only its own IDs. Root's full map must be written from outside. */
    return user_ids_map_launcher(sandbox->launcher, error);
}

/* `cgroup` is -1 if there is none. */
static bool send_plan(Sandbox *sandbox, const SandboxPlan *plan, int payload, int cgroup,
                      Error *error) {
    const int fds[PLAN_FDS] = {[PLAN_PAYLOAD] = payload, [PLAN_CGROUP] = cgroup};
    const size_t count = cgroup < 0 ? PLAN_CGROUP : PLAN_FDS;
    if (!channel_send(sandbox->channel, &plan->settings, sizeof plan->settings, fds, count))
        return FAIL_ERRNO(error, "the launcher does not answer");
    if (!live_mounts_send(plan, sandbox->channel, error))
        return false;
    return await_progress(sandbox, error);
}

HostFeatures sandbox_host_features(const Sandbox *sandbox) {
    return sandbox->host_features;
}

bool sandbox_start(Pool *pool, const SandboxPlan *plan, Sandbox **sandbox, Error *error) {
    SCOPED_POOL(local);
    Sandbox *started = POOL_NEW(pool, Sandbox);
    const Buf packed = plan_pack(local, plan);
    SCOPED_FD int payload = payload_seal(&packed);
    started->channel = -1;
    pool_defer(pool, stop_launcher, started);
    if (payload < 0)
        return FAIL_ERRNO(error, "cannot make a file in memory");
    SCOPED_FD int cgroup = plan->settings.is_bare ? -1 : cgroup_open_delegated();
    if (!spawn_launcher(started, error))
        return false;
    if (!make_namespaces(started, &plan->settings, error))
        return false;
    if (!send_plan(started, plan, payload, cgroup, error))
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
    const size_t count = job->settings.streams == STREAMS_RECORDED ? JOB_STREAM : JOB_FDS;
    if (!channel_send(sandbox->channel, &job->settings, sizeof job->settings, fds, count))
        return FAIL_ERRNO(error, "the launcher does not answer");
    *job_handle = (JobHandle){.channel = fd_take(&channel), .output = fd_take(&output)};
    return true;
}

bool sandbox_start_held(const JobHandle *job_handle, Error *error) {
    if (channel_send(job_handle->channel, "", 1, NULL, 0))
        return true;

    /* A job that got no cell has ended already, and its outcome says so. */
    if (errno == EPIPE || errno == ECONNRESET)
        return true;
    return FAIL_ERRNO(error, "cannot start a check");
}

bool sandbox_await(const JobHandle *job_handle, Error *error) {
    struct pollfd event = {job_handle->channel, POLLIN, 0};
    while (interrupt_check(error)) {
        const int ready = poll(&event, 1, 100);
        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR)
            return FAIL_ERRNO(error, "cannot wait for a cell");
    }
    return false;
}

bool sandbox_read_output(const JobHandle *job_handle, Buf *output, Error *error) {
    if (lseek(job_handle->output, 0, SEEK_SET) != 0)
        return FAIL_ERRNO(error, "cannot read a cell's output");

    /* The report and the log follow the command's own output. */
    if (!fd_read(job_handle->output, GIB + 2 * SANDBOX_LARGEST_REPORT, output))
        return FAIL_ERRNO(error, "cannot read a cell's output");
    return true;
}

void sandbox_collect(const JobHandle *job_handle, Outcome *outcome) {
    if (channel_receive(job_handle->channel, outcome, sizeof *outcome, NULL, 0))
        return;

    /* The cause is not CAUSE_SANDBOX: the builder's code may have run, and may have caused this. */
    *outcome = (Outcome){
        .result = RESULT_ERROR, .cause = CAUSE_LOST, .exit_status = -1, .started = clock_now()};
    error_set(&outcome->detail, "the check was killed from outside");
}

void sandbox_release(JobHandle *job_handle) {
    fd_close(&job_handle->channel);
    fd_close(&job_handle->output);
}
