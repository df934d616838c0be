#include "builder/run_once.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/threads.h"
#include "builder/contract_steps.h"
#include "examiner/source/source.h"
#include "report/brief.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_HOSTS = 50, MOST_PATHS = 1000, MOST_PATH_BYTES = 64 * 1024 };

typedef struct {
    Pool *pool;
    const BuildOptions *options;
    Build *build;
    AgentRun *run;
    json_t *files_before; /* the listing of the workspace at the start */

    /* While the proxy's threads are alive, this guards the run, the pool and the ledger. */
    pthread_mutex_t lock;
    bool has_failed; /* one of those threads could not record a violation */
    Error failure;
} RunState;

static RpcClient rpc_client_for(const BuildOptions *options) {
    return (RpcClient){.workspace = options->workspace,
                       .change = options->given_change,
                       .delivers = options->delivers};
}

bool build_ask(Pool *pool, const BuildOptions *options, const char *words, Reply *reply,
               Error *error) {
    const RpcClient client = rpc_client_for(options);
    const Strings list = strings_split(pool, words, ' ');
    if (!rpc_call(pool, &client, &list, NULL, reply, error))
        return false;
    if (!interrupt_check(error))
        return false;
    if (reply->status > 1)
        return rpc_client_complain(reply, error);
    return true;
}

bool build_is_false_start(const AgentRun *run) {
    const Outcome *outcome = &run->end.outcome;
    if (!run->has_started || outcome->cause == CAUSE_START || outcome->cause == CAUSE_SANDBOX)
        return true;
    /* In `sh agent.sh`, the shell does start, and fails for want of its script. */
    return run->lacks_file && outcome->exit_status > 0 && digest_equal(&run->start, &run->snapshot);
}

/* The caller holds the lock. */
static void add_host(RunState *state, const char *origin, bool is_allowed) {
    const ContractSteps *contract = state->options->contract;
    Strings *list = is_allowed ? &state->run->hosts : &state->run->refused;
    if (list->count >= MOST_HOSTS || strings_has(list, origin))
        return;
    const char *clean = text_clean(state->pool, origin);
    VEC_PUSH(state->pool, list, clean);

    /* A refusal is judged at once, so that a run that is killed has not got away with it. */
    if (!is_allowed && contract && !state->has_failed)
        state->has_failed = !contract->judge_refusal(state->options, clean, &state->failure);
}

static void note_host(void *context, const char *origin, bool is_allowed) {
    RunState *state = context;
    lock_take(&state->lock);
    add_host(state, origin, is_allowed);
    lock_give(&state->lock);
}

static bool scan_workspace(const RunState *state, GuardScan *scan, Error *error) {
    SCOPED_POOL(local);
    const BuildOptions *options = state->options;
    const Source source = {.workspace = options->workspace};
    const Tree *tree = NULL;
    if (!source_list(local, options->project, source, &tree, error))
        return false;
    Snapshot snapshot;
    if (!snapshot_take(tree, (SnapshotCopies){0}, &snapshot, error))
        return false;
    json_t *listing = NULL;
    if (!listing_of_tree(state->pool, tree, &listing, error))
        return false;
    *scan = (GuardScan){.project = options->project,
                        .workspace = options->workspace,
                        .change = options->change,
                        .snapshot = snapshot.digest,
                        .listing = listing};
    return true;
}

/* It names the contract, if there is one, and says nothing of the files yet. */
static Guard new_guard(const BuildOptions *options) {
    const ContractFile *contract = options->project->baseline.contract;
    if (!contract)
        return (Guard){0};
    return (Guard){.contract = contract->digest};
}

static json_t *number_or_null(bool is_known, uint64_t number) {
    return is_known ? json_count(number) : json_null();
}

static bool record_start(RunState *state, Error *error) {
    const BuildOptions *options = state->options;
    AgentRun *run = state->run;
    GuardScan scan;
    if (!scan_workspace(state, &scan, error))
        return false;
    Guard guard = new_guard(options);
    if (options->contract && !options->contract->choose_base(options, &scan, &guard.base, error))
        return false;
    state->files_before = scan.listing;
    run->start = scan.snapshot;
    run->snapshot = scan.snapshot;

    const char *program = text_clean(state->pool, path_name(options->command.items[0]));
    const AgentRun *first = &state->build->runs.items[0];
    json_t *data =
        json_build("{ss ss ss? ss so ss}", "change", options->change, "builder", options->name,
                   "harness", options->harness, "program", program, "first",
                   number_or_null(run != first, first->entry), "snapshot", scan.snapshot.text);
    return ledger_note(options->ledger, ENTRY_BUILD, guard_put(data, &guard), &run->entry, error);
}

/* As many of the first paths as an entry has room for. */
static Strings first_paths(Strings paths) {
    size_t count = 0;
    size_t bytes = 0;
    while (count < paths.count && count < MOST_PATHS && bytes < MOST_PATH_BYTES) {
        bytes += strlen(paths.items[count]);
        count++;
    }
    paths.count = count;
    return paths;
}

/* `files_after` is NULL if the workspace could not be read. */
static json_t *finish_json(const RunState *state, json_t *files_after) {
    SCOPED_POOL(local);
    const AgentRun *run = state->run;
    const Outcome *outcome = &run->end.outcome;
    const char *snapshot = NULL;
    Strings written = {0};
    if (files_after) {
        snapshot = run->snapshot.text;
        written = listing_differences(local, state->files_before, files_after);
    }
    const Strings named = first_paths(written);
    const bool has_exited = run->has_started && outcome->exit_status >= 0;
    return json_build(
        "{ss so ss ss* sb so so so so so so so so so ss?}", "change", state->options->change, "run",
        json_count(run->entry), "builder", state->options->name, "snapshot", snapshot, "started",
        run->has_started, "exit_status", number_or_null(has_exited, (uint64_t)outcome->exit_status),
        "signal", number_or_null(outcome->signal > 0, (uint64_t)outcome->signal), "cause",
        cause_json(outcome->cause), "milliseconds", json_count(outcome->milliseconds), "reported",
        usage_json(&run->usage), "written", json_strings(&named), "written_count",
        json_count(written.count), "hosts", json_strings(&run->hosts), "refused",
        json_strings(&run->refused), "head", run->end.commits.head);
}

static bool count_spending(const RunState *state, Error *error) {
    const BuildOptions *options = state->options;
    AgentRun *run = state->run;
    Spending *used = &state->build->used;
    run->usage = usage_read(&run->end.usage);
    used->milliseconds += run->end.outcome.milliseconds;
    used->tokens += run->usage.tokens;
    used->cost += run->usage.cost;
    if (!options->contract)
        return true;
    return options->contract->judge_spending(options, run, state->build, error);
}

static bool try_to_compare(Ledger *ledger, const GuardScan *scan, Guard *guard, Error *error) {
    SCOPED_POOL(local);
    const FactScope scope = {.snapshot = &scan->snapshot, .change = scan->change};
    Facts facts;
    if (!facts_read_scope(local, ledger, LEDGER_WRITE, scope, &facts, error))
        return false;
    return guard_compare(local, ledger, &facts, scan, guard, error);
}

static bool compare_files(Ledger *ledger, const GuardScan *scan, Guard *guard, Error *error) {
    unsigned tries = 0;
    bool is_compared = try_to_compare(ledger, scan, guard, error);
    while (!is_compared && ledger_try_again(&tries, error))
        is_compared = try_to_compare(ledger, scan, guard, error);
    ledger_close(ledger);
    return is_compared;
}

/* The command that examines what the agent has left, or NULL if nothing asks for that. */
static const char *verify_command(const BuildOptions *options, const RunBriefing *briefing) {
    const ContractFile *contract = options->project->baseline.contract;
    if (briefing->examines)
        return "verify --json";
    /* A contract asks only about visible checks, and those cost no attempt. */
    if (contract && contract->checks.count > 0)
        return "verify --json --select public";
    return NULL;
}

/* NULL if the checks cannot be run. A condition that asks for their evidence then does not hold. */
static const json_t *run_checks(const RunState *state, const char *verify) {
    Reply reply;
    Error problem;
    if (!build_ask(state->pool, state->options, verify, &reply, &problem)) {
        state->run->problem = text_clean(state->pool, problem.text);
        return NULL;
    }
    return json_own(state->pool, json_loads(reply.out.data, 0, NULL));
}

/* They are read from the ledger, since hooks record theirs in processes of their own. */
static bool gather_violations(const RunState *state, Error *error) {
    const BuildOptions *options = state->options;
    AgentRun *run = state->run;
    Facts facts;
    const bool is_read = facts_read_scope(state->pool, options->ledger, LEDGER_READ,
                                          (FactScope){.change = options->change}, &facts, error);
    ledger_close(options->ledger);
    if (!is_read)
        return false;
    run->violations = guard_violations(state->pool, &facts, options->change, &run->snapshot, NULL);
    return true;
}

/* The entry that ends the run comes after all of its violations, since that entry ties them to what
 * the run has made. `verify` is the result of verify_command, or NULL. */
static bool record_end(const RunState *state, const char *verify, Error *error) {
    const BuildOptions *options = state->options;
    AgentRun *run = state->run;
    if (!count_spending(state, error))
        return false;

    Guard guard = new_guard(options);
    GuardScan scan = {0};
    Error unreadable;
    if (!scan_workspace(state, &scan, &unreadable))
        run->problem = text_clean(state->pool, unreadable.text);
    else if (!compare_files(options->ledger, &scan, &guard, error))
        return false;
    run->snapshot = scan.snapshot;

    const bool has_work = scan.listing && !build_is_false_start(run);
    const json_t *results = NULL;
    if (has_work && verify)
        results = run_checks(state, verify);
    const bool judges_output = options->contract && run->has_started;
    if (judges_output && !options->contract->judge_output(options, run, results, error))
        return false;

    json_t *data = guard_put(finish_json(state, scan.listing), &guard);
    if (!ledger_note(options->ledger, ENTRY_FINISH, data, &run->finish, error))
        return false;
    return gather_violations(state, error);
}

static const char *deliveries_text(Pool *pool, const Strings *delivers) {
    if (delivers->count == 0)
        return "";
    return pool_printf(pool,
                       "\n## What you are to deliver\n\nThese pending promises are demanded of "
                       "your work, and each `warrant verify` checks them: %s.\n",
                       strings_join(pool, delivers, ", "));
}

static bool write_brief(Pool *pool, const BuildOptions *options, const char *news,
                        const char **text, Error *error) {
    const Project *project = options->project;
    Facts facts;
    const bool is_read = facts_read(pool, options->ledger, LEDGER_READ, NULL, &facts, error);
    ledger_close(options->ledger);
    if (!is_read)
        return false;
    Brief brief;
    if (!brief_make(pool, project->name, &project->baseline, &facts, &brief, error))
        return false;
    *text = pool_printf(pool, "%s%s%s", brief_text(pool, &brief),
                        deliveries_text(pool, &options->delivers), news);
    return true;
}

static bool make_agent_options(Pool *pool, RunState *state, const RunBriefing *briefing,
                               AgentOptions *agent, Error *error) {
    const BuildOptions *options = state->options;
    *agent = (AgentOptions){.project = options->project,
                            .workspace = options->workspace,
                            .name = options->name,
                            .command = options->command,
                            .input = options->input,
                            .timeout = SANDBOX_NO_TIMEOUT,
                            .out = options->out,
                            .client = rpc_client_for(options),
                            .check_request = options->check_request,
                            .tell = note_host,
                            .context = state};
    if (options->contract) {
        agent->timeout = options->contract->seconds_left(options, &state->build->used);
        agent->plan_mounts = options->contract->plan_mounts;
    }
    VEC_PUSH(pool, &agent->env, pool_printf(pool, "WARRANT_RUN=%zu", state->build->runs.count));
    VEC_PUSH(pool, &agent->env,
             pool_printf(pool, "WARRANT_UNMET=%s", strings_join(pool, &briefing->unmet, " ")));
    return write_brief(pool, options, briefing->news, &agent->brief, error);
}

static void warn_of_lacking_files(const RunState *state, const Agent *agent,
                                  const AgentOptions *agent_options) {
    SCOPED_POOL(local);
    const Strings sentences = agent_lacking_files(local, agent, agent_options);
    state->run->lacks_file = sentences.count > 0;
    if (state->build->runs.count > 1)
        return;
    EACH (sentence, sentences)
        state->options->warn(*sentence);
}

static void release_pool(void *pool) {
    pool_release(pool);
}

/* Once the start is on the ledger, the end must follow, whatever has become of the agent. So
 * interrupts are postponed from the agent's end until `scope` is released. */
static bool run_and_record(Pool *scope, RunState *state, Agent *agent,
                           const AgentOptions *agent_options, const char *verify, Error *error) {
    AgentRun *run = state->run;
    /* The proxy's threads use the run's pool meanwhile, so the agent's end gets one of its own. */
    Pool *ending = POOL_NEW(state->pool, Pool);
    pool_defer(state->pool, release_pool, ending);
    Error broken_off;
    bool has_ended = true;
    if (run->has_started)
        has_ended = agent_run(ending, agent, agent_options, &run->end, &broken_off);

    interrupt_postpone(scope);
    if (!has_ended && run->end.outcome.result == RESULT_ERROR)
        run->end.outcome.detail = broken_off;
    state->options->ledger->waits_through_interrupts = true;
    if (!record_end(state, has_ended ? verify : NULL, error))
        return false;

    if (!has_ended) {
        *error = broken_off;
        return false;
    }
    if (state->has_failed) {
        *error = state->failure;
        return false;
    }
    return true;
}

bool build_run_once(Pool *pool, const BuildOptions *options, const RunBriefing *briefing,
                    Build *build, Error *error) {
    SCOPED_POOL(local);
    VEC_PUSH(pool, &build->runs, (AgentRun){0});
    AgentRun *run = &build->runs.items[build->runs.count - 1];
    RunState state = {.pool = pool,
                      .options = options,
                      .build = build,
                      .run = run,
                      .lock = PTHREAD_MUTEX_INITIALIZER};

    AgentOptions agent_options;
    if (!make_agent_options(local, &state, briefing, &agent_options, error))
        return false;
    Agent *agent = NULL;
    if (!agent_prepare(local, &agent_options, &agent, error))
        return false;
    if (!record_start(&state, error))
        return false;
    warn_of_lacking_files(&state, agent, &agent_options);

    /* These two name entries, which exist only now. */
    agent_options.client.run = pool_printf(local, "%" PRIu64, build->runs.items[0].entry);
    agent_options.side_ref = pool_printf(local, "refs/warrant/run-%" PRIu64, run->entry);
    bool may_start = true;
    if (options->contract && !options->contract->judge_input(options, &may_start, error))
        return false;
    run->has_started = may_start;
    return run_and_record(local, &state, agent, &agent_options, verify_command(options, briefing),
                          error);
}
