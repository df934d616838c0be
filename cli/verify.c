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
    const Selection selection =
        selector_apply(call->pool, &selectors, &options->project->baseline.checks,
                       call->is_for_builder ? SELECT_NAMING_ONLY_VISIBLE : SELECT_AMONG_ALL);
    options->chosen = selection.chosen;
    return !selection.unmatched ||
           FAIL(error, "the selector \"%s\" matches no %scheck", selection.unmatched,
                call->is_for_builder ? "visible " : "");
}

/* Once a check has failed, the bundle is written even if the run was broken off, so that no engine
 * sees a reason to run the job again. */
static bool run_shard(const Session *session, const ShardOutput *output, RunOptions options,
                      Error *error) {
    Call *call = session->call;
    const size_t count = options.project->baseline.checks.count;
    bool *chosen = pool_alloc(call->pool, count, sizeof(bool));
    RunContext run_context = examination_context(session);
    Examination examination;
    for (size_t i = 0, place = 0; i < count; i++)
        chosen[i] = options.chosen[i] && shard_has(output->shard, place++);
    options.chosen = chosen;
    options.keeps_outputs = true;
    run_context.shard = output->shard;
    run_context.leaves_change_open = !call->is_for_builder && !call_has(call, OPTION_CHANGE);
    if (!examine(call->pool, &options, run_context, session->ledger, &examination, error) &&
        !run_has_failure(&examination.run))
        return false;
    const Bundle bundle = {.snapshot = examination.run.snapshot.digest,
                           .announcement = examination.announcement,
                           .change = session->change};
    if (!shard_finish(session, output, bundle, bundle_run_json(&examination.run), error))
        return false;
    interrupt_forget();
    return true;
}

bool command_verify(Call *call, Error *error) {
    Session session;
    Examination examination;
    ShardOutput output;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    session.skips_costly = true;
    RunOptions options = {.project = &session.project,
                          .is_bare = call_has(call, OPTION_NO_SANDBOX),
                          .watcher = terminal_watcher(call->is_for_builder)};
    if (!call_jobs(call, &options.at_once, error) || !choose_checks(call, &options, error) ||
        !session_check_promises(&session, &call->options[OPTION_DELIVERS], error) ||
        !shard_open(&session, &output, error) || !session_list(&session, error) ||
        !pinning_trace_if_needed(&session, error))
        return FAIL_OPENLY(error);
    options.workspace = session.tree;
    if (output.destination)
        return run_shard(&session, &output, options, error);
    RunContext run_context = examination_context(&session);
    if (!named_base_for_contract(&session, &run_context.base, error) ||
        !examine(call->pool, &options, run_context, session.ledger, &examination, error))
        return false;
    examination_show(&session, &examination);
    return true;
}
