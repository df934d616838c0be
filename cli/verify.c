/* `warrant verify`: runs the checks on a snapshot and records the evidence. With --bundle it runs
 * one shard of the checks, and writes the evidence to a file for `warrant collect`. */
#include "base/interrupt.h"
#include "cli/shared/examination.h"
#include "cli/shared/named_base.h"
#include "cli/shared/pinning.h"
#include "cli/shared/shard.h"
#include "cli/terminal.h"
#include "policy/selector.h"

static bool choose_checks(const Call *call, RunOptions *options, Error *error) {
    Strings selectors = call->options[OPTION_SELECT];
    if (selectors.count == 0)
        VEC_PUSH(call->pool, &selectors, "all");
    EACH (selector, selectors)
        if (!selector_is_valid(*selector))
            return FAIL(error, "\"%s\" is not a selector; use " SELECTOR_FORMS, *selector);

    /* A builder must not learn from a selector whether a hidden check has that name. */
    const Selection selection =
        selector_apply(call->pool, &selectors, &options->project->baseline.checks,
                       call->is_for_builder ? SELECT_NAMING_ONLY_VISIBLE : SELECT_AMONG_ALL);
    if (selection.unmatched)
        return FAIL(error, "the selector \"%s\" matches no %scheck", selection.unmatched,
                    call->is_for_builder ? "visible " : "");
    options->chosen = selection.chosen;
    return true;
}

/* Deals the chosen checks out among the shards, and returns the share of `shard`. */
static bool *choose_for_shard(Pool *pool, const RunOptions *options, Shard shard) {
    const size_t count = options->project->baseline.checks.count;
    bool *chosen = pool_alloc(pool, count, sizeof(bool));
    size_t position = 0;
    for (size_t i = 0; i < count; i++) {
        if (!options->chosen[i])
            continue;
        chosen[i] = shard_has(shard, position);
        position++;
    }
    return chosen;
}

static bool run_shard(const Session *session, const ShardOutput *output, RunOptions options,
                      Error *error) {
    Call *call = session->call;
    options.chosen = choose_for_shard(call->pool, &options, output->shard);
    options.keeps_outputs = true;
    RunContext run_context = examination_context(session);
    run_context.shard = output->shard;
    run_context.omits_change = !call->is_for_builder && !call_has(call, OPTION_CHANGE);

    /* Once a check has failed, the bundle is written even if the run was broken off. A scheduler
     * then sees a job that has succeeded, and has no reason to run the failed check again. */
    Examination examination;
    const bool is_complete =
        examine(call->pool, &options, run_context, session->ledger, &examination, error);
    if (!is_complete && !run_has_failure(&examination.run))
        return false;

    const Bundle bundle = {.snapshot = examination.run.snapshot.digest,
                           .announcement = examination.announcement,
                           .change = session->change};
    if (!shard_finish(session, output, bundle, bundle_run_json(&examination.run), error))
        return false;
    /* For the same reason, the status must not show a signal that has stopped the run. */
    interrupt_forget();
    return true;
}

bool command_verify(Call *call, Error *error) {
    Session session;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    session.skips_costly_facts = true;

    RunOptions options = {.project = &session.project,
                          .is_bare = call_has(call, OPTION_NO_SANDBOX),
                          .watcher = terminal_watcher(call->is_for_builder)};
    if (!call_jobs(call, &options.at_once, error))
        return FAIL_OPENLY(error);
    if (!choose_checks(call, &options, error))
        return FAIL_OPENLY(error);
    if (!session_check_promises(&session, &call->options[OPTION_DELIVERS], error))
        return FAIL_OPENLY(error);
    ShardOutput output;
    if (!shard_open(&session, &output, error))
        return FAIL_OPENLY(error);

    if (!session_list(&session, error))
        return FAIL_OPENLY(error);
    if (!pinning_trace_if_needed(&session, error))
        return FAIL_OPENLY(error);
    options.workspace = session.tree;

    if (output.destination)
        return run_shard(&session, &output, options, error);

    Examination examination;
    RunContext run_context = examination_context(&session);
    if (!named_base_for_contract(&session, &run_context.base, error))
        return false;
    if (!examine(call->pool, &options, run_context, session.ledger, &examination, error))
        return false;
    examination_show(&session, &examination);
    return true;
}
