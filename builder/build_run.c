#include "builder/build_run.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/threads.h"
#include "builder/run_limits.h"
#include "examiner/record/guarded_files.h"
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
    json_t *files; /* of the workspace, before the run */

    /* Over the run, the pool and the ledger, while the proxy's threads are alive. */
    pthread_mutex_t lock;
    bool has_failed;
    Error failure;
} Round;

RpcClient build_run_desk(const BuildOptions *options) {
    return (RpcClient){.workspace = options->workspace,
                       .change = options->given_change,
                       .delivers = options->delivers};
}

bool build_run_ask(Pool *pool, const BuildOptions *options, const char *words, Reply *reply,
                   Error *error) {
    const RpcClient client = build_run_desk(options);
    const Strings list = strings_split(pool, words, ' ');
    return rpc_call(pool, &client, &list, NULL, reply, error) && interrupt_check(error) &&
           (reply->status <= 1 || rpc_client_complain(reply, error));
}

static bool record_violation(const Round *round, Violation violation, Error *error) {
    violation.change = round->options->change;
    violation.message = text_clean(round->pool, violation.message);
    return ledger_note(round->options->ledger, ENTRY_VIOLATION, violation_json(&violation), NULL,
                       error);
}

static bool record_breaches(const Round *round, const Breaches *breaches, ViolationScope scope,
                            Error *error) {
    EACH (breach, *breaches)
        if (!record_violation(round,
                              (Violation){.scope = scope,
                                          .clause = breach->clause,
                                          .message = breach->message,
                                          .is_blocking = breach->is_blocking},
                              error))
            return false;
    return true;
}

/* At once, so that a run that is killed has not got away with it. */
static void note_host(void *context, const char *origin, bool is_allowed) {
    Round *round = context;
    const Contract *contract = round->options->project->baseline.contract;
    lock_take(&round->lock);
    Strings *list = is_allowed ? &round->run->hosts : &round->run->refused;
    const char *clean = list->count < MOST_HOSTS && !strings_has(list, origin)
                            ? text_clean(round->pool, origin)
                            : NULL;
    if (clean)
        VEC_PUSH(round->pool, list, clean);
    if (clean && !is_allowed && contract && contract->limits_effects && !round->has_failed)
        round->has_failed = !record_violation(
            round,
            (Violation){.scope = SCOPE_CHANGE,
                        .clause = "network",
                        .is_blocking = true,
                        .message =
                            pool_printf(round->pool, "it called %s, which is not listed", clean)},
            &round->failure);
    lock_give(&round->lock);
}

static bool look(const Round *round, GuardScan *sighting, Error *error) {
    SCOPED_POOL(local);
    const BuildOptions *options = round->options;
    const Tree *tree = NULL;
    Snapshot snapshot;
    json_t *listing = NULL;
    if (!source_list(local, options->project, (Source){.workspace = options->workspace}, &tree,
                     error) ||
        !snapshot_take(tree, (SnapshotCopies){0}, &snapshot, error) ||
        !guard_list(round->pool, tree, &listing, error))
        return false;
    *sighting = (GuardScan){
        options->project, options->workspace, options->change, snapshot.digest, false, listing};
    return true;
}

/* What changes between a run that kept to its files and the next is the principal's own doing. */
static bool find_base(const Round *round, const GuardScan *sighting, Base *base, Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = round->options->ledger;
    Facts facts;
    const bool is_read = facts_read_scope(local, ledger, LEDGER_READ,
                                          (FactScope){.change = sighting->change}, &facts, error);
    ledger_close(ledger);
    if (!is_read)
        return false;
    const ChangeFiles *files = guarded_files_of(&facts, sighting->change);
    const Base *own = guarded_own_base(&facts, sighting->change);
    const bool was_killed = runs_of(&facts, sighting->change)->open_run > 0;
    if (files->bases.count > 0 && (files->folder_has_strayed || was_killed))
        return true;
    if (!guard_begin(sighting, &ledger->store, base, error))
        return false;
    if (files->commit_has_strayed)
        base->commit = own ? own->commit : (Digest){""};
    return true;
}

static bool record_start(Round *round, Error *error) {
    const BuildOptions *options = round->options;
    const Baseline *baseline = &options->project->baseline;
    const char *program = text_clean(round->pool, path_name(options->command.items[0]));
    Guard guard = {.contract = baseline->contract ? baseline->contract->digest : (Digest){""}};
    GuardScan sighting;
    if (!look(round, &sighting, error) ||
        (guard_is_needed(baseline) && !find_base(round, &sighting, &guard.base, error)))
        return false;
    round->files = sighting.listing;
    round->run->snapshot = round->run->start = sighting.snapshot;
    json_t *data = json_build(
        "{ss ss ss? ss so ss}", "change", options->change, "builder", options->name, "harness",
        options->harness, "program", program, "first",
        round->build->runs.count > 1 ? json_count(round->build->runs.items[0].entry) : json_null(),
        "snapshot", sighting.snapshot.text);
    return ledger_note(options->ledger, ENTRY_BUILD, guard_put(data, &guard), &round->run->entry,
                       error);
}

static json_t *number_or_null(bool is_known, uint64_t number) {
    return is_known ? json_count(number) : json_null();
}

static json_t *finish_json(const Round *round, const Usage *usage, json_t *files) {
    SCOPED_POOL(local);
    const AgentRun *run = round->run;
    const Outcome *outcome = &run->end.outcome;
    Strings written = files ? listing_differences(local, round->files, files) : (Strings){0};
    const size_t count = written.count;
    written.count = 0;
    for (size_t bytes = 0;
         written.count < count && written.count < MOST_PATHS && bytes < MOST_PATH_BYTES;
         written.count++)
        bytes += strlen(written.items[written.count]);
    return json_build(
        "{ss so ss ss* sb so so so so so so so so so ss?}", "change", round->options->change, "run",
        json_count(run->entry), "builder", round->options->name, "snapshot",
        files ? run->snapshot.text : NULL, "started", run->has_started, "exit_status",
        number_or_null(run->has_started && outcome->exit_status >= 0,
                       (uint64_t)outcome->exit_status),
        "signal", number_or_null(outcome->signal > 0, (uint64_t)outcome->signal), "cause",
        cause_json(outcome->cause), "milliseconds", json_count(outcome->milliseconds), "reported",
        usage_json(usage), "written", json_strings(&written), "written_count", json_count(count),
        "hosts", json_strings(&run->hosts), "refused", json_strings(&run->refused), "head",
        run->end.commits.head);
}

static bool judge_files(const Round *round, const GuardScan *sighting, Guard *guard, Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = round->options->ledger;
    const FactScope scope = {.snapshot = &sighting->snapshot, .change = sighting->change};
    Facts facts;
    unsigned tries = 0;
    bool is_judged = false;
    do
        is_judged = facts_read_scope(local, ledger, LEDGER_WRITE, scope, &facts, error) &&
                    guard_judge(local, ledger, &facts, sighting, guard, error);
    while (!is_judged && ledger_try_again(&tries, error));
    ledger_close(ledger);
    return is_judged;
}

/* From the ledger, since hooks record theirs in processes of their own. */
static bool gather_violations(const Round *round, Error *error) {
    const BuildOptions *options = round->options;
    AgentRun *run = round->run;
    Facts facts;
    const bool is_read = facts_read_scope(round->pool, options->ledger, LEDGER_READ,
                                          (FactScope){.change = options->change}, &facts, error);
    ledger_close(options->ledger);
    for (size_t i = 0; is_read && i < facts.violations.count; i++) {
        const Violation *violation = &facts.violations.items[i];
        const bool applies = violation_applies(violation, options->change, &run->snapshot, NULL);
        run->is_barred |= applies && violation->is_blocking && violation->scope == SCOPE_CHANGE;
        if (applies)
            VEC_PUSH(round->pool, &run->violations, *violation);
    }
    return is_read;
}

/* Where the checks cannot be run there is no evidence, and no condition that asks for it holds. */
static json_t *examine_result(const Round *round, const char *words) {
    Reply reply;
    Error error;
    json_t *results = NULL;
    if (words && build_run_ask(round->pool, round->options, words, &reply, &error))
        results = json_own(round->pool, json_loads(reply.out.data, 0, NULL));
    else if (words)
        round->run->problem = text_clean(round->pool, error.text);
    return run_limits_checks(round->pool, results, &round->run->snapshot);
}

/* `verify` is the command that examines what it has left, or NULL. */
static bool conclude(const Round *round, const char *verify, Error *error) {
    const Contract *contract = round->options->project->baseline.contract;
    AgentRun *run = round->run;
    Guard guard = {.contract = contract ? contract->digest : (Digest){""}};
    GuardScan sighting = {0};
    Error unreadable;
    const Usage usage = usage_read(&run->end.usage);
    const Breaches excesses =
        run_limits_spend(round->pool, contract, &run->end, &usage, &round->build->used);
    if (!record_breaches(round, &excesses, SCOPE_CHANGE, error))
        return false;
    if (!look(round, &sighting, &unreadable))
        run->problem = text_clean(round->pool, unreadable.text);
    else if (!judge_files(round, &sighting, &guard, error))
        return false;
    run->snapshot = sighting.snapshot;
    if (run->has_started) {
        const bool has_work = sighting.listing && !build_is_false_start(run);
        json_t *checks = examine_result(round, has_work ? verify : NULL);
        const Breaches breaches = run_limits_judge(
            round->pool, contract, round->options->input_value, &run->end.output, &usage, checks);
        if (!record_breaches(round, &breaches, SCOPE_RUN, error))
            return false;
    }
    return ledger_note(round->options->ledger, ENTRY_FINISH,
                       guard_put(finish_json(round, &usage, sighting.listing), &guard),
                       &run->finish, error) &&
           gather_violations(round, error);
}

/* A contract asks only about visible checks, and those cost no attempt. */
static const char *verify_words(const BuildRunOptions *given, const Contract *contract) {
    if (given->examines)
        return "verify --json";
    return contract && contract->checks.count > 0 ? "verify --json --select public" : NULL;
}

static const char *deliveries_text(Pool *pool, const Strings *delivers) {
    if (delivers->count == 0)
        return "";
    return pool_printf(pool,
                       "\n## What you are to deliver\n\nThese pending promises are demanded of "
                       "your work, and each `warrant verify` checks them: %s.\n",
                       strings_join(pool, delivers, ", "));
}

static bool make_order(Pool *pool, Round *round, const BuildRunOptions *given, AgentOptions *agent,
                       Error *error) {
    const BuildOptions *options = round->options;
    const Project *project = options->project;
    Facts facts;
    Brief brief;
    const bool is_read = facts_read(pool, options->ledger, LEDGER_READ, NULL, &facts, error);
    ledger_close(options->ledger);
    if (!is_read || !brief_make(pool, project->name, &project->baseline, &facts, &brief, error))
        return false;
    *agent = (AgentOptions){
        .project = project,
        .workspace = options->workspace,
        .name = options->name,
        .command = options->command,
        .brief = pool_printf(pool, "%s%s%s", brief_text(pool, &brief),
                             deliveries_text(pool, &options->delivers), given->news),
        .input = options->input,
        .timeout = run_limits_timeout(project->baseline.contract, &round->build->used),
        .out = options->out,
        .client = build_run_desk(options),
        .check_request = options->check_request,
        .tell = note_host,
        .context = round};
    VEC_PUSH(pool, &agent->env, pool_printf(pool, "WARRANT_RUN=%zu", round->build->runs.count));
    VEC_PUSH(pool, &agent->env,
             pool_printf(pool, "WARRANT_UNMET=%s", strings_join(pool, &given->unmet, " ")));
    return true;
}

static void release(void *pool) {
    pool_release(pool);
}

bool build_run_run(Pool *pool, const BuildOptions *options, const BuildRunOptions *given,
                   Build *build, Error *error) {
    SCOPED_POOL(local);
    const Contract *contract = options->project->baseline.contract;
    AgentOptions agent_order;
    Agent *agent = NULL;
    Error broken_off;
    VEC_PUSH(pool, &build->runs, (AgentRun){0});
    AgentRun *run = &build->runs.items[build->runs.count - 1];
    Round round = {.pool = pool,
                   .options = options,
                   .build = build,
                   .run = run,
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!make_order(local, &round, given, &agent_order, error) ||
        !agent_prepare(local, &agent_order, &agent, error) || !record_start(&round, error))
        return false;
    const Strings lacking = agent_lacking_files(local, agent, &agent_order);
    run->lacks_file = lacking.count > 0;
    for (size_t i = 0; build->runs.count == 1 && i < lacking.count; i++)
        options->warn(lacking.items[i]);
    agent_order.client.run = pool_printf(local, "%" PRIu64, build->runs.items[0].entry);
    agent_order.side_ref = pool_printf(local, "refs/warrant/run-%" PRIu64, run->entry);
    const Breaches unfit =
        contract ? contract_judge_input(pool, contract, options->input_value) : (Breaches){0};
    if (!record_breaches(&round, &unfit, SCOPE_RUN, error))
        return false;
    run->has_started = unfit.count == 0;
    /* The proxy's threads use the pool meanwhile, so the agent's end gets one of its own. */
    Pool *ending = POOL_NEW(pool, Pool);
    pool_defer(pool, release, ending);
    const bool has_ended =
        !run->has_started || agent_run(ending, agent, &agent_order, &run->end, &broken_off);
    interrupt_postpone(local);
    if (!has_ended && run->end.outcome.result == RESULT_ERROR)
        run->end.outcome.detail = broken_off;
    options->ledger->is_insistent = true;
    if (!conclude(&round, has_ended ? verify_words(given, contract) : NULL, error))
        return false;
    if (!has_ended || round.has_failed)
        *error = has_ended ? round.failure : broken_off;
    return has_ended && !round.has_failed;
}
