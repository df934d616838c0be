#include "base/interrupt.h"
#include "cli/examination.h"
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

/* As on the ledger, breaking off must be no way to wash a failure out. */
static bool run_shard(const Session *session, const ShardOutput *output, RunOrder order,
                      Error *error) {
    Pool *pool = session->call->pool;
    const size_t count = order.project->baseline.checks.count;
    bool *chosen = pool_alloc(pool, count, sizeof(bool));
    Run run;
    for (size_t i = 0, place = 0; i < count; i++)
        chosen[i] = order.chosen[i] && shard_has(output->shard, place++);
    order.chosen = chosen;
    order.keeps_outputs = true;
    if (!run_checks(pool, &order, NULL, &run, error) && !run_has_failure(&run))
        return false;
    const bool is_written =
        shard_finish(session, output, &run.snapshot.digest, false, bundle_run_json(&run), error);
    if (is_written)
        interrupt_forget();
    return is_written;
}

bool command_verify(Call *call, Error *error) {
    Session session;
    Examination examination;
    Occasion occasion;
    ShardOutput output;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    session.skips_bonds = true;
    RunOrder order = {.project = &session.project,
                      .is_bare = call_has(call, OPTION_NO_SANDBOX),
                      .watcher = terminal_watcher(call->is_for_builder)};
    if (!call_jobs(call, &order.at_once, error) || !choose_checks(call, &order, error) ||
        !shard_open(&session, &output, error) || !session_list(&session, error))
        return FAIL_OPENLY(error);
    order.workspace = session.tree;
    if (output.destination)
        return run_shard(&session, &output, order, error);
    if (!examination_occasion(&session, &occasion, error) ||
        !examine(call->pool, &order, occasion, session.ledger, &examination, error))
        return false;
    examination_show(&session, &examination);
    return true;
}
