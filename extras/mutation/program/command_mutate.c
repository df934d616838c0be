#include "base/text.h"
#include "cli/shared/pinning.h"
#include "cli/shared/shard.h"
#include "cli/terminal.h"
#include "extras/mutation/program/commands.h"
#include "extras/mutation/program/record.h"
#include "extras/mutation/program/shard_result.h"

enum { MOST_MUTANTS = 1000000 };

static bool parse_whole_number(const char *text, uint64_t most, uint64_t *number) {
    const char *rest = "";
    if (!text_number(text, most, number, &rest))
        return false;
    return *rest == '\0';
}

static bool read_options(const Call *call, MutationOptions *options, Error *error) {
    const char *most = call_option(call, OPTION_MAX, NULL);
    const char *seed = call_option(call, OPTION_SEED, NULL);
    options->has_seed = seed != NULL;
    EACH (given, call->options[OPTION_PATHS]) {
        const Strings patterns = strings_split(call->pool, *given, ',');
        EACH (pattern, patterns)
            VEC_PUSH(call->pool, &options->paths, *pattern);
    }
    if (call_has(call, OPTION_PATHS) && options->paths.count == 0)
        return FAIL(error, "--paths is empty");
    if (most) {
        const bool is_number = parse_whole_number(most, MOST_MUTANTS, &options->most);
        if (!is_number || options->most == 0)
            return FAIL(error, "--max must be a number from 1 to %d", MOST_MUTANTS);
    }
    if (seed && !parse_whole_number(seed, JSON_MAX_INTEGER, &options->seed))
        return FAIL(error, "--seed must be a whole number");
    return call_jobs(call, &options->running.at_once, error);
}

/* Also finds out, before the run, whether its result could be recorded. */
static bool read_ledger(Session *session, Error *error) {
    if (!call_has(session->call, OPTION_BUNDLE))
        return session_prepare_to_examine(session, error);
    /* A shard of mutants records nothing, so this machine's copy of the ledger will do. */
    session->ledger->remote = NULL;
    return session_read(session, LEDGER_READ, error);
}

/* Chooses every check that is not pending. */
static bool choose_checks(Session *session, RunOptions *options, Error *error) {
    Pool *pool = session->call->pool;
    const Baseline *baseline = &session->project.baseline;
    bool *chosen = pool_alloc(pool, baseline->checks.count, sizeof(bool));
    bool has_any = false;
    if (!read_ledger(session, error))
        return false;
    ledger_close(session->ledger);
    const bool *pending = pending_promises(pool, baseline, &session->facts, &(Strings){0});
    for (size_t i = 0; i < baseline->checks.count; i++) {
        chosen[i] = !check_is_pending(&baseline->checks.items[i], pending);
        has_any |= chosen[i];
    }
    options->chosen = chosen;
    if (!pinning_serve_bridge(session, options, error))
        return false;
    if (!has_any)
        return FAIL(error, "every check is pending");
    return true;
}

static bool refuse_failing(const Run *run, Error *error) {
    SCOPED_POOL(local);
    Strings failing = {0};
    EACH (check, run->checks)
        if (check->evidence.result != RESULT_PASS)
            VEC_PUSH(local, &failing, check->check->label.id);
    error_set(error, "only a passing snapshot can be mutated, and this one does not pass %s",
              setup_failure(&run->steps) ? "setup" : text_list(local, &failing));
    error_set_advice(error, "`warrant verify` shows why. Nothing was recorded.");
    return FAIL_AS_NO(error);
}

bool command_mutate(Call *call, Error *error) {
    Session session;
    Mutation mutation;
    ShardOutput output;
    MutationOptions options = {
        .running = {.project = &session.project, .watcher = terminal_watcher(false)}};
    if (!read_options(call, &options, error))
        return false;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!shard_open(&session, &output, error))
        return false;
    if (!choose_checks(&session, &options.running, error))
        return false;
    if (!session_list(&session, error))
        return false;
    options.running.workspace = session.tree;
    options.shard = output.shard;
    if (!mutate(call->pool, &options, &mutation, error))
        return false;
    if (!mutation.has_passed)
        return refuse_failing(&mutation.original, error);
    if (!output.destination)
        return mutation_record(&session, &mutation, error);
    const Bundle bundle = {.snapshot = mutation.record.snapshot, .is_mutation = true};
    return shard_finish(&session, &output, bundle, shard_result_json(&mutation), error);
}
