/* `warrant shell`: opens an interactive shell in a check's cell. */
#include "cli/shared/pinning.h"
#include "examiner/reference/bridged_tests.h"
#include "examiner/run/interactive_shell.h"

/* Only a check with imports needs the pinned files. For the others the ledger is not read, so that
 * a shell can be opened even if the ledger is damaged. */
static bool add_reference(Session *session, const Check *check, RunOptions *options, Error *error) {
    if (check->imports.count == 0)
        return true;
    const bool is_read = session_read(session, LEDGER_READ, error);
    ledger_close(session->ledger);
    if (!is_read)
        return false;
    return pinning_reference(session, &options->reference, error);
}

bool command_shell(Call *call, Error *error) {
    Session session;
    const Check *check = NULL;
    Outcome outcome;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!session_find_check(&session, call->operands.items[0], &check, error))
        return false;
    if (!session_list(&session, error))
        return false;

    const Checks *checks = &session.project.baseline.checks;
    bool *chosen = pool_alloc(call->pool, checks->count, sizeof(bool));
    chosen[check - checks->items] = true;
    RunOptions options = {.project = &session.project,
                          .workspace = session.tree,
                          .chosen = chosen,
                          .is_bare = call_has(call, OPTION_NO_SANDBOX)};

    const Crossing *crossing = NULL;
    if (call_has(call, OPTION_BRIDGE) && (check->imports.count == 0 || options.is_bare))
        return FAIL(error, "--bridge needs a check with imports, and a sandbox");
    if (call_has(call, OPTION_BRIDGE) && crossing_is_planned(check, &options))
        crossing = &CROSSING_ALL;
    if (!add_reference(&session, check, &options, error))
        return false;
    /* Before the first pin, the suite is the workspace's own. */
    if (crossing && !options.reference)
        options.reference = session.tree;

    if (!shell_run(&options, check, crossing, &outcome, error))
        return false;
    if (outcome.result == RESULT_ERROR)
        return FAIL(error, "%s", outcome.detail.text);
    call->says_yes = outcome.result == RESULT_PASS;
    if (call->wants_json)
        out_json(&call->out,
                 json_build("{ss so}", "check", check->label.id, "exit_status",
                            outcome.exit_status < 0 ? json_null()
                                                    : json_count((uint64_t)outcome.exit_status)));
    return true;
}
