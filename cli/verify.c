#include "base/interrupt.h"
#include "cli/examination.h"
#include "cli/named_base.h"
#include "cli/pinning.h"
#include "cli/shard.h"
#include "cli/terminal.h"
#include "policy/selector.h"

static bool choose_checks(const Call *call, RunOrder *order, Error *error) {
    Strings selectors = call->options[OPTION_SELECT];
    if (selectors.count == 0)
        VEC_PUSH(call->pool, &selectors, "all");
    EACH (selector, selectors)
        if (!selector_is_valid(*selector))
            return FAIL(error, "\"%s\" is not a selector; use " SELECTOR_FORMS, *selector);
    const Selection selection =
        selector_apply(call->pool, &selectors, &order->project->baseline.checks,
                       call->is_for_builder ? SELECT_NAMING_ONLY_VISIBLE : SELECT_AMONG_ALL);
    order->chosen = selection.chosen;
    return !selection.unmatched ||
           FAIL(error, "the selector \"%s\" matches no %scheck", selection.unmatched,
                call->is_for_builder ? "visible " : "");
}

/* Once a check has failed, the bundle is written even if the run was broken off, so that no engine
 * sees a reason to run the job again. */
static bool run_shard(const Session *session, const ShardOutput *output, RunOrder order,
                      Error *error) {
    Call *call = session->call;
    const size_t count = order.project->baseline.checks.count;
    bool *chosen = pool_alloc(call->pool, count, sizeof(bool));
    Occasion occasion = examination_occasion(session);
    Examination examination;
    for (size_t i = 0, place = 0; i < count; i++)
        chosen[i] = order.chosen[i] && shard_has(output->shard, place++);
    order.chosen = chosen;
    order.keeps_outputs = true;
    occasion.shard = output->shard;
    occasion.leaves_change_open = !call->is_for_builder && !call_has(call, OPTION_CHANGE);
    if (!examine(call->pool, &order, occasion, session->ledger, &examination, error) &&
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
    session.skips_bonds = true;
    RunOrder order = {.project = &session.project,
                      .is_bare = call_has(call, OPTION_NO_SANDBOX),
                      .watcher = terminal_watcher(call->is_for_builder)};
    if (!call_jobs(call, &order.at_once, error) || !choose_checks(call, &order, error) ||
        !session_check_promises(&session, &call->options[OPTION_DELIVERS], error) ||
        !shard_open(&session, &output, error) || !session_list(&session, error) ||
        !pinning_trace_if_needed(&session, error))
        return FAIL_OPENLY(error);
    order.workspace = session.tree;
    if (output.destination)
        return run_shard(&session, &output, order, error);
    Occasion occasion = examination_occasion(&session);
    if (!named_base_for_contract(&session, &occasion.base, error) ||
        !examine(call->pool, &order, occasion, session.ledger, &examination, error))
        return false;
    examination_show(&session, &examination);
    return true;
}
