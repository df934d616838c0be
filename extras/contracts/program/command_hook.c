/* `warrant hook pre-tool-use` under a contract: its lists of tools, and its budgets of calls. */
#include "cli/hook.h"
#include "extras/contracts/lib/violation_entry.h"
#include "extras/contracts/program/commands.h"
#include "extras/contracts/program/tool_policy.h"
#include "ledger/line_scan.h"

#include <inttypes.h>

enum { MOST_VIOLATIONS = 100 };

/* What the ledger says of one change, and of one series of its calls. */
typedef struct {
    const char *change;
    const char *series;
    uint64_t tool_calls;
    uint64_t shell_commands;
    size_t violations; /* that only a principal can set aside, since she last did */
} Tally;

static bool count_line(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Tally *tally = context;
    const EntryType type = line->type;
    (void)ledger;
    (void)error;
    if (type != ENTRY_CALL && type != ENTRY_VIOLATION && type != ENTRY_RESET)
        return true;
    if (!line_has_text(line, "change", tally->change))
        return true;

    if (type == ENTRY_CALL && line_has_text(line, "series", tally->series)) {
        tally->tool_calls++;
        if (line_has_text(line, "effect", EFFECT_NAMES[EFFECT_SHELL]))
            tally->shell_commands++;
    }
    if (type == ENTRY_VIOLATION && line_has_text(line, "scope", "change"))
        tally->violations++;
    if (type == ENTRY_RESET && line_has_flag(line, "violations"))
        tally->violations = 0;
    return true;
}

static Breach over_budget(Pool *pool, const char *clause, uint64_t most, const char *unit) {
    return (Breach){.clause = clause,
                    .message = pool_printf(pool, "it wanted more than %" PRIu64 " %s", most, unit),
                    .is_blocking = true};
}

static Breach judge_budgets(Pool *pool, const Budgets *most, const Tally *used,
                            const ToolCall *tool) {
    if (budget_is_spent(most->tool_calls, used->tool_calls))
        return over_budget(pool, "budgets.max_tool_calls", most->tool_calls, "tool calls");
    if (tool->effect == EFFECT_SHELL && budget_is_spent(most->shell_commands, used->shell_commands))
        return over_budget(pool, "budgets.max_shell_commands", most->shell_commands,
                           "shell commands");
    return (Breach){0};
}

static bool deny(const Session *session, const Tally *tally, const Breach *breach, Error *error) {
    const Violation violation = {.change = session->change,
                                 .scope = SCOPE_CHANGE,
                                 .clause = breach->clause,
                                 .message = breach->message,
                                 .is_blocking = true};
    /* One violation already bars the change, so an agent may not fill the ledger with them. */
    if (tally->violations < MOST_VIOLATIONS) {
        json_t *data = violation_json(&violation);
        if (!ledger_add_note(session->ledger, ENTRY_VIOLATION, data, NULL, error))
            return false;
    }
    return FAIL(error, "the contract denies this (%s): %s", breach->clause, breach->message);
}

static bool judge(const Session *session, const ToolCall *tool, const char *series, Error *error) {
    Pool *pool = session->call->pool;
    const Contract *contract = contract_terms(session->project.baseline.contract);
    const bool is_in_cell = call_has(session->call, OPTION_RUN);
    Tally tally = {.change = session->change, .series = series};
    if (!ledger_open(session->ledger, LEDGER_WRITE, (LedgerVisitor){count_line, &tally}, error))
        return false;

    Breach breach = tool_policy_judge(pool, contract, session->workspace, is_in_cell, tool);
    if (!breach.clause)
        breach = judge_budgets(pool, &contract->budgets, &tally, tool);
    if (breach.clause)
        return deny(session, &tally, &breach, error);
    return true;
}

bool command_hook_under_contract(Call *call, Error *error) {
    return hook_pre_tool_use(call, judge, error);
}
