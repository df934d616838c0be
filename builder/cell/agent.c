#include "builder/cell/agent.h"

#include "base/interrupt.h"
#include "builder/cell/agent_files.h"
#include "builder/cell/command_files.h"
#include "builder/git/find_repos.h"
#include "builder/git/killed_run.h"
#include "builder/git/messages.h"
#include "builder/git/uncommitted_work.h"
#include "builder/proxy/proxy.h"
#include "examiner/run/stdio_relay.h"
#include "examiner/sandbox/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define LARGEST_RESULT (4 * MIB)

struct Agent {
    Stage stage;
    Sandbox *sandbox;
    Survey survey;
    Unsaved unsaved;
    Strings command; /* as it is run in the cell */
};

static bool plan_workspace(Agent *agent, const AgentOptions *options, Error *error) {
    Stage *stage = &agent->stage;
    Strings *mounts = &stage->plan.mount_plan;
    const ContractFile *contract = options->project->baseline.contract;
    bool hides = false;
    *mounts = (Strings){0};
    if (!contract_file_limits_effects(contract))
        VEC_PUSH(stage->pool, mounts, pool_printf(stage->pool, "%c.", SHOW_WRITABLE));
    else if (!options->plan_mounts(stage->pool, contract, options->workspace, mounts, &hides,
                                   error))
        return false;
    return survey_plan(stage, options->workspace, options->name, hides ? contract : NULL,
                       &agent->survey, error);
}

static bool plan_cell(Pool *pool, Agent *agent, const AgentOptions *options, Error *error) {
    Stage *stage = &agent->stage;
    if (!stage_open(pool, options->project, false, stage, error))
        return false;
    if (!stage_for_agent(stage, options->workspace, error))
        return false;
    if (!plan_workspace(agent, options, error))
        return false;
    if (!agent_files_add(stage, options->brief, options->input, error))
        return false;
    /* This comes last, since it asks what all of the other mounts show. */
    agent->command = options->command;
    return command_files_show_program(stage, options->workspace, &agent->command, error);
}

bool agent_prepare(Pool *pool, const AgentOptions *options, Agent **agent, Error *error) {
    Agent *made = POOL_NEW(pool, Agent);
    *agent = made;
    if (!plan_cell(pool, made, options, error))
        return false;
    if (sandbox_start(pool, &made->stage.plan, &made->sandbox, error))
        return true;

    error_add_context(error, "no sandbox");
    if (error->advice[0] != '\0')
        return false;
    return FAIL_ADVISING(error, "`warrant doctor` tells how to fix that.");
}

Strings agent_lacking_files(Pool *pool, const Agent *agent, const AgentOptions *options) {
    return command_files_lacking(pool, &agent->stage, options->workspace, &options->command);
}

static Strings allowed_hosts(Pool *pool, const Baseline *baseline) {
    Strings hosts = {0};
    EACH (pattern, baseline->policy.builder.hosts)
        VEC_PUSH(pool, &hosts, *pattern);
    if (baseline->contract)
        EACH (pattern, baseline->contract->hosts)
            VEC_PUSH(pool, &hosts, *pattern);
    return hosts;
}

static Job job_for(Pool *pool, const Agent *agent, const AgentOptions *options,
                   const Strings *hosts, int stream) {
    const BuilderPolicy *policy = &options->project->baseline.policy.builder;
    Job job = {.settings = {.kind = JOB_AGENT,
                            .streams = relay_streams(STREAMS_PIPES),
                            .network = policy->has_network,
                            .in_workspace = true,
                            .limits = policy->limits},
               .id = "",
               .command = agent->command,
               .env = agent_files_variables(pool, policy, hosts, options->input != NULL),
               .stream = stream};
    job.settings.limits.timeout = options->timeout;
    VEC_PUSH(pool, &job.env, relay_term(pool, job.settings.streams));
    EACH (variable, options->env)
        VEC_PUSH(pool, &job.env, *variable);
    return job;
}

/* Reads a file that the agent may have written, once all of its processes are gone. `data` is NULL
 * if there is none. One that is too large or cannot be read is empty, and O_NONBLOCK keeps a FIFO
 * from making us wait. */
static Buf read_result(Pool *pool, int folder, const char *name) {
    SCOPED_FD int fd = fd_open_beneath(folder, name, O_RDONLY | O_NONBLOCK);
    Buf bytes = buf_new(pool);
    if (fd < 0 && (folder < 0 || errno == ENOENT))
        return (Buf){0};
    if (fd < 0)
        return bytes;
    if (!fd_read(fd, LARGEST_RESULT, &bytes))
        buf_set_size(&bytes, 0);
    return bytes;
}

/* Asks the job to end, and waits for its outcome, which comes only when every process is gone.
 * Releasing the job would not wait. */
static void stop_job(const JobHandle *job_handle, Outcome *outcome) {
    (void)shutdown(job_handle->channel, SHUT_WR); /* it may have ended already */
    (void)TEMP_FAILURE_RETRY(poll(&(struct pollfd){job_handle->channel, POLLIN, 0}, 1, -1));
    sandbox_collect(job_handle, outcome);
}

/* Starts the cell's proxy and its RPC server, which last as long as the pool, and relays its
 * standard streams. */
static bool serve_cell(Pool *pool, const AgentOptions *options, const Job *job,
                       const ProxyOptions *proxy, int rpc_listener, int stream, Error *error) {
    if (proxy->listener >= 0 && !proxy_start(pool, proxy, error))
        return false;
    if (!rpc_server_open(pool, rpc_listener, &options->client, options->check_request, error))
        return false;
    return relay_join(job->settings.streams, stream, options->out, error);
}

static bool run_in_cell(Pool *pool, const Agent *agent, const AgentOptions *options, AgentEnd *end,
                        Error *error) {
    SCOPED_POOL(serving);
    __attribute__((cleanup(sandbox_release))) JobHandle job_handle = {-1, -1};
    const Strings hosts = allowed_hosts(serving, &options->project->baseline);
    SCOPED_FD int stream = -1;
    SCOPED_FD int far_end = -1;
    if (!channel_open(&stream, &far_end))
        return FAIL_ERRNO(error, "cannot open a channel");
    const Job job = job_for(serving, agent, options, &hosts, far_end);
    if (!sandbox_submit(agent->sandbox, &job, &job_handle, error))
        return false;
    /* While we hold the far end too, the next read could not see the channel close. */
    fd_close(&far_end);

    /* If nothing comes there was no cell, and the outcome says why. */
    int fds[AGENT_FDS] = {-1, -1, -1};
    const bool has_cell = channel_receive(stream, &(char){0}, 1, fds, AGENT_FDS);
    SCOPED_FD int folder = fds[AGENT_FOLDER];
    const ProxyOptions proxy = {fds[AGENT_PROXY], hosts, options->tell, options->context};
    bool has_ended = true;
    if (has_cell)
        has_ended =
            serve_cell(serving, options, &job, &proxy, fds[AGENT_RPC_CLIENT], stream, error);
    if (has_ended)
        has_ended = sandbox_await(&job_handle, error);

    stop_job(&job_handle, &end->outcome);
    end->output = read_result(pool, folder, AGENT_FILES_OUTPUT);
    end->usage = read_result(pool, folder, AGENT_FILES_USAGE);
    return has_ended;
}

static bool take_commits(Pool *pool, const Agent *agent, const AgentOptions *options, AgentEnd *end,
                         Error *error) {
    SCOPED_POOL(local);
    const Landing landing = {.git = agent->survey.git,
                             .contract = options->project->baseline.contract,
                             .side_ref = options->side_ref,
                             .notes = &end->git_notes};
    Fetched fetched;
    if (!fetch_commits(local, landing.git, &agent->stage, &fetched, error))
        return false;
    return commits_take(pool, &landing, &fetched, &end->commits, error);
}

/* Makes the workspace safe for the user's git again, and takes the agent's commits. Fails only if
 * the workspace is not safe. */
static bool reclaim_workspace(Pool *pool, const Agent *agent, const AgentOptions *options,
                              AgentEnd *end, Error *error) {
    SCOPED_POOL(local);
    const AgentGit *git = agent->survey.git;
    interrupt_postpone(local);
    EACH (note, agent->survey.notes)
        notes_add(pool, &end->git_notes, "%s", *note);

    /* Disarming comes first: the agent can make the fetch take so long that the user kills us. */
    const bool is_safe = nested_repos_disarm(pool, options->workspace, &agent->survey.nested_repos,
                                             &end->disarmed, &end->git_notes, error);
    if (is_safe)
        killed_run_forget(options->project->home.real, options->workspace);

    Error problem;
    if (git && !take_commits(pool, agent, options, end, &problem)) {
        end->git_problem = text_clean(pool, problem.text);
        notes_add(pool, &end->git_notes, "Not all of its commits and stashes could be taken: %s",
                  problem.text);
    }
    unsaved_settle(pool, git, &agent->unsaved, &end->git_notes);
    return is_safe;
}

bool agent_run(Pool *pool, Agent *agent, const AgentOptions *options, AgentEnd *end, Error *error) {
    *end = (AgentEnd){.outcome = {.cause = CAUSE_SANDBOX, .exit_status = -1}};
    const AgentGit *git = agent->survey.git;
    if (git && !unsaved_keep(pool, git, options->side_ref, &agent->unsaved, error))
        return false;
    if (!killed_run_note(options->project->home.real, options->workspace,
                         &agent->survey.nested_repos, error))
        return false;

    const bool has_ended = run_in_cell(pool, agent, options, end, error);
    /* Even a run that broke off may have left something in the workspace. */
    if (!reclaim_workspace(pool, agent, options, end, error))
        return false;
    return has_ended;
}
