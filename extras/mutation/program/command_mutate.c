#include "base/text.h"
#include "cli/shared/pinning.h"
#include "cli/shared/shard.h"
#include "cli/terminal.h"
#include "extras/mutation/program/commands.h"
#include "extras/mutation/program/record.h"
#include "extras/mutation/program/shard_result.h"

enum { MOST_MUTANTS = 1000000 };

static bool read_order(const Call *call, MutationOptions *options, Error *error) {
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
    if (most && !(text_number(most, MOST_MUTANTS, &options->most, &most) && *most == '\0' &&
                  options->most > 0))
        return FAIL(error, "--max must be a number from 1 to %d", MOST_MUTANTS);
    if (seed && !(text_number(seed, JSON_MAX_INTEGER, &options->seed, &seed) && *seed == '\0'))
        return FAIL(error, "--seed must be a whole number");
    return call_jobs(call, &options->running.at_once, error);
}

/* Also finds out before the run that it could not be recorded. */
static bool choose_checks(Session *session, RunOptions *options, Error *error) {
    Pool *pool = session->call->pool;
    const Baseline *baseline = &session->project.baseline;
    bool *chosen = pool_alloc(pool, baseline->checks.count, sizeof(bool));
    bool has_any = false;
    /* A shard of mutants records nothing, so this machine's copy of the ledger will do. */
    if (call_has(session->call, OPTION_BUNDLE))
        session->ledger->remote = NULL;
    if (!(call_has(session->call, OPTION_BUNDLE) ? session_read(session, LEDGER_READ, error)
                                                 : session_prepare_to_examine(session, error)))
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
    return has_any || FAIL(error, "every check is pending");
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
    if (!read_order(call, &options, error) || !session_open(call, LOAD_ALL, &session, error) ||
        !shard_open(&session, &output, error) ||
        !choose_checks(&session, &options.running, error) || !session_list(&session, error))
        return false;
    options.running.workspace = session.tree;
    options.shard = output.shard;
    if (!mutate(call->pool, &options, &mutation, error) ||
        !(mutation.has_passed || refuse_failing(&mutation.original, error)))
        return false;
    if (!output.destination)
        return mutation_record(&session, &mutation, error);
    const Bundle bundle = {.snapshot = mutation.record.snapshot, .is_mutation = true};
    return shard_finish(&session, &output, bundle, share_json(&mutation), error);
}
