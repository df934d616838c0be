#include "cli/session.h"
#include "cli/terminal.h"
#include "policy/selector.h"
#include "report/results.h"

#include <sched.h>

enum { MOST_AT_ONCE = 256 };

static bool choose_pace(const Call *call, RunOrder *order, Error *error) {
    const char *rest = call_option(call, OPTION_JOBS, NULL);
    cpu_set_t cpus;
    uint64_t count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint64_t)CPU_COUNT(&cpus) : 1;
    if (rest && (!text_number(rest, MOST_AT_ONCE, &count, &rest) || *rest != '\0' || count == 0))
        return FAIL(error, "-j must be a number from 1 to %d", MOST_AT_ONCE);
    order->at_once = count < MOST_AT_ONCE ? count : MOST_AT_ONCE;
    return true;
}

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

/* Unsandboxed, the builder's code could print the hidden checks in a visible one's output. */
static bool choose_isolation(const Call *call, RunOrder *order, Error *error) {
    bool is_allowed = !call->is_for_builder;
    EACH (gate, order->project->baseline.policy.gates)
        is_allowed |= gate->min_isolation == ISOLATION_NONE;
    order->is_bare = call_has(call, OPTION_NO_SANDBOX);
    return !order->is_bare || is_allowed ||
           FAIL(error,
                "--no-sandbox is refused to a builder unless a gate has min_isolation: none");
}

bool command_verify(Call *call, Error *error) {
    Session session;
    Examination examination;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    RunOrder order = {.project = &session.project,
                      .watcher = terminal_watcher(call->is_for_builder)};
    if (!choose_pace(call, &order, error) || !choose_checks(call, &order, error) ||
        !choose_isolation(call, &order, error) || !session_list(&session, error))
        return FAIL_OPENLY(error);
    order.workspace = session.tree;
    if (!examine(call->pool, &order, session.ledger, &examination, error))
        return false;

    const Baseline *baseline = &session.project.baseline;
    const OpenResults open = results_open(call->pool, baseline, &examination);
    const PrivateResults *private =
        call->is_for_builder ? NULL : results_private(call->pool, baseline, &examination);
    if (call->wants_json)
        out_json(&call->out, results_json(&open, private));
    else
        results_print(&call->out, &open, private);
    call->says_yes = open.unmet.count == 0;
    return true;
}
