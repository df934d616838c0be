/* Claude Code's hooks. Only the status 2 blocks there, so that is the status of every failure too.
 */
#include "builder/tool_policy.h"
#include "cli/shared/rpc.h"
#include "cli/shared/session.h"
#include "cli/terminal.h"
#include "ledger/line_scan.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_VIOLATIONS = 100 };

/* What the calls of one build, or outside any of one session, have used. */
typedef struct {
    const char *change;
    const char *series;
    Budgets used;
    size_t violations;
} Tally;

static bool count_call(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Tally *tally = context;
    const EntryType type = line->type;
    (void)ledger;
    (void)error;
    if (type != ENTRY_CALL && type != ENTRY_VIOLATION && type != ENTRY_RESET)
        return true;
    if (!line_has_text(line, "change", tally->change))
        return true;
    if (type == ENTRY_CALL && line_has_text(line, "series", tally->series)) {
        tally->used.tool_calls++;
        tally->used.shell_commands += line_has_text(line, "effect", EFFECT_NAMES[EFFECT_SHELL]);
    }
    if (type == ENTRY_VIOLATION)
        tally->violations += line_has_text(line, "scope", "change");
    if (type == ENTRY_RESET && line_has_flag(line, "violations"))
        tally->violations = 0;
    return true;
}

static Breach judge_budgets(Pool *pool, const Contract *contract, const Budgets *used,
                            const ToolCall *call) {
    const Budgets most = contract ? contract->budgets : (Budgets){0};
    if (most.tool_calls > 0 && used->tool_calls >= most.tool_calls)
        return (Breach){
            "budgets.max_tool_calls",
            pool_printf(pool, "it wanted more than %" PRIu64 " tool calls", most.tool_calls), true};
    if (call->effect == EFFECT_SHELL && most.shell_commands > 0 &&
        used->shell_commands >= most.shell_commands)
        return (Breach){"budgets.max_shell_commands",
                        pool_printf(pool, "it wanted more than %" PRIu64 " shell commands",
                                    most.shell_commands),
                        true};
    return (Breach){0};
}

/* One violation bars the change, so the ledger need not take them without end. */
static bool deny(const Session *session, const Tally *tally, const Breach *breach, Error *error) {
    const Violation violation = {.change = session->change,
                                 .scope = SCOPE_CHANGE,
                                 .clause = breach->clause,
                                 .message = breach->message,
                                 .is_blocking = true};
    if (tally->violations < MOST_VIOLATIONS &&
        !ledger_add_note(session->ledger, ENTRY_VIOLATION, violation_json(&violation), NULL, error))
        return false;
    return FAIL(error, "the contract denies this (%s): %s", breach->clause, breach->message);
}

static bool judge(const Session *session, const ToolCall *tool, Error *error) {
    Call *call = session->call;
    const Baseline *baseline = &session->project.baseline;
    const char *run = call_option(call, OPTION_RUN, NULL);
    const char *series = run ? pool_printf(call->pool, "run %s", run)
                             : pool_printf(call->pool, "session %s", tool->session);
    series = change_name(call->pool, series);
    Tally tally = {.change = session->change, .series = series};
    uint64_t seq = 0;
    if (!ledger_open(session->ledger, LEDGER_WRITE, (LedgerVisitor){count_call, &tally}, error))
        return false;
    Breach breach = tool_policy_judge(call->pool, baseline, session->workspace, run != NULL, tool);
    if (!breach.clause)
        breach = judge_budgets(call->pool, baseline->contract, &tally.used, tool);
    if (breach.clause)
        return deny(session, &tally, &breach, error);
    return ledger_add_note(session->ledger, ENTRY_CALL,
                           json_build("{ss ss ss ss ss ss}", "change", session->change, "series",
                                      series, "tool", tool->tool, "effect",
                                      EFFECT_NAMES[tool->effect], "object",
                                      tool_policy_summary(call->pool, tool, session->workspace),
                                      "digest", tool->digest.text),
                           &seq, error);
}

/* It prints nothing: Claude Code would take JSON there for a decision of its own. */
bool command_hook_pre_tool_use(Call *call, Error *error) {
    Session session;
    ToolCall tool;
    Buf input;
    call->is_for_builder = true;
    if (!rpc_read_input(call->pool, &input, error))
        return FAIL_OPENLY(error);
    if (!session_open(call, LOAD_ALL, &session, error) ||
        !facts_read_scope(call->pool, session.ledger, LEDGER_READ,
                          (FactScope){.skips_costly = true}, &session.facts, error) ||
        !session_check_contract(&session, error))
        return false;
    ledger_close(session.ledger);
    call->says_yes = (session.workspace || FAIL(error, "no workspace is named")) &&
                     tool_policy_read(call->pool, &input, session.workspace, &tool, error);
    for (unsigned tries = 0; call->says_yes && !judge(&session, &tool, error);)
        call->says_yes = ledger_try_again(&tries, error);
    return call->says_yes || FAIL_OPENLY(error);
}

static bool ask_rpc_client(Call *call, const char *words, Reply *reply, Error *error) {
    const Strings list = strings_split(call->pool, words, ' ');
    RpcClient client;
    return call_rpc_client(call, &client, error) &&
           rpc_call(call->pool, &client, &list, NULL, reply, error) &&
           (reply->status <= 1 || rpc_client_complain(reply, error));
}

/* An agent is let go where sending it back cannot help: it has no attempt left, or it was sent back
 * and has changed nothing. The gate denies all the same. */
bool command_hook_stop(Call *call, Error *error) {
    Reply results;
    Reply report;
    Buf input;
    if (!rpc_read_input(call->pool, &input, error))
        return false;
    const json_t *request = json_own(call->pool, json_loadb(input.data, input.size, 0, NULL));
    if (!json_is_object(request))
        return FAIL(error, "standard input is not a hook's JSON");
    if (!ask_rpc_client(call, "verify --json", &results, error))
        return false;
    const json_t *found = json_own(call->pool, json_loads(results.out.data, 0, NULL));
    const bool is_met = results.status == 0 &&
                        json_array_size(json_object_get(found, "flaky")) == 0 &&
                        json_array_size(json_object_get(found, "violations")) == 0;
    call->says_yes =
        is_met || json_is_true(json_object_get(json_object_get(found, "attempts"), "exhausted")) ||
        (json_is_true(json_object_get(request, "stop_hook_active")) &&
         json_is_true(json_object_get(found, "unchanged")));
    if (call->says_yes)
        return true;
    if (!ask_rpc_client(call, "report", &report, error))
        return false;
    terminal_tell(&report.out);
    return FAIL(
        error,
        "the gate would deny; change the code so that it keeps the promises and the contract");
}
