
#include "cli/session.h"
#include "cli/terminal.h"
#include "examiner/source/source.h"
#include "policy/selector.h"
#include "report/results.h"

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

bool command_verify(Call *call, Error *error) {
    Session session;
    Examination examination;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    RunOrder order = {.project = &session.project,
                      .is_bare = call_has(call, OPTION_NO_SANDBOX),
                      .watcher = terminal_watcher(call->is_for_builder)};
    if (!call_jobs(call, &order.at_once, error) || !choose_checks(call, &order, error) ||
        !session_list(&session, error))
        return FAIL_OPENLY(error);
    order.workspace = session.tree;
    Occasion occasion = {session.workspace, session.change, NULL, call->is_for_builder,
                         call_has(call, OPTION_RUN)};
    const Source base = {session.workspace, call_option(call, OPTION_BASE, NULL), order.is_bare};
    if ((base.rev && !source_list(call->pool, &session.project, base, &occasion.base, error)) ||
        !examine(call->pool, &order, occasion, session.ledger, &examination, error))
        return false;

    const Baseline *baseline = &session.project.baseline;
    const OpenResults open = results_open(call->pool, baseline, &examination, call->is_for_builder);
    const PrivateResults *private =
        call->is_for_builder ? NULL : results_private(call->pool, baseline, &examination);
    if (call->wants_json)
        out_json(&call->out, results_json(&open, private));
    else
        results_print(&call->out, &open, private);
    call->says_yes = open.unmet.count == 0 && !(open.is_exhausted && call->is_for_builder);
    return true;
}
