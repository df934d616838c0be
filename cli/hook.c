/* Claude Code's hooks. Only the status 2 blocks there, so that is the status of every failure too.
 */
#include "cli/hook.h"

#include "cli/shared/rpc.h"
#include "cli/terminal.h"

#include <sys/mman.h>
#include <unistd.h>

/* The calls of one build form a series. Outside a build, those of one session of the harness do. */
static const char *series_of(const Call *call, const ToolCall *tool) {
    const char *run = call_option(call, OPTION_RUN, NULL);
    if (run)
        return change_name(call->pool, pool_printf(call->pool, "run %s", run));
    return change_name(call->pool, pool_printf(call->pool, "session %s", tool->session));
}

static bool try_to_admit(const Session *session, const ToolCall *tool, ToolCallJudge *judge,
                         Error *error) {
    const char *series = series_of(session->call, tool);
    if (session->project.baseline.contract) {
        if (!judge)
            die("only the extra's program may admit a call under a contract");
        if (!judge(session, tool, series, error))
            return false;
    } else if (!ledger_open(session->ledger, LEDGER_WRITE, (LedgerVisitor){0}, error)) {
        return false;
    }

    const char *object = tool_call_summary(session->call->pool, tool, session->workspace);
    json_t *data = json_build("{ss ss ss ss ss ss}", "change", session->change, "series", series,
                              "tool", tool->tool, "effect", EFFECT_NAMES[tool->effect], "object",
                              object, "digest", tool->digest.text);
    return ledger_add_note(session->ledger, ENTRY_CALL, data, NULL, error);
}

static bool admit(const Session *session, const Buf *input, ToolCallJudge *judge, Error *error) {
    if (!session->workspace)
        return FAIL(error, "no workspace is named");
    ToolCall tool;
    if (!tool_call_read(session->call->pool, input, session->workspace, &tool, error))
        return false;
    unsigned tries = 0;
    while (!try_to_admit(session, &tool, judge, error))
        if (!ledger_try_again(&tries, error))
            return false;
    return true;
}

/* Standard input has been used up, so the extra's program gets a copy in its place. */
static bool hand_over(Call *call, const Buf *input, Error *error) {
    SCOPED_FD int copy = memfd_create("input", MFD_CLOEXEC);
    if (copy < 0 || !fd_write(copy, input->data, input->size))
        return FAIL_ERRNO(error, "cannot copy standard input");
    if (lseek(copy, 0, SEEK_SET) != 0)
        return FAIL_ERRNO(error, "cannot rewind the copy of standard input");
    if (dup2(copy, STDIN_FILENO) < 0)
        return FAIL_ERRNO(error, "cannot replace standard input");
    call->hands_over_to = EXTRA_CONTRACTS;
    return true;
}

/* It prints nothing: Claude Code would take JSON there for a decision of its own. */
bool hook_pre_tool_use(Call *call, ToolCallJudge *judge, Error *error) {
    call->is_for_builder = true;
    /* The input is read before anything can fail, so the harness never writes to a closed pipe. */
    Buf input;
    if (!rpc_read_input(call->pool, &input, error))
        return FAIL_OPENLY(error);
    Session session;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (session.project.baseline.contract && !judge) {
        if (!hand_over(call, &input, error))
            return FAIL_OPENLY(error);
        return true;
    }

    /* This is checked even without a contract: an approved one may have left the policy. */
    const FactScope scope = {.skips_costly_facts = true};
    if (!facts_read_scope(call->pool, session.ledger, LEDGER_READ, scope, &session.facts, error))
        return false;
    if (!session_check_contract(&session, error))
        return false;
    ledger_close(session.ledger);

    if (!admit(&session, &input, judge, error))
        return FAIL_OPENLY(error);
    call->says_yes = true;
    return true;
}

bool command_hook_pre_tool_use(Call *call, Error *error) {
    return hook_pre_tool_use(call, NULL, error);
}

static bool ask(Call *call, const char *words, Reply *reply, Error *error) {
    const Strings list = strings_split(call->pool, words, ' ');
    RpcClient client;
    if (!call_rpc_client(call, &client, error))
        return false;
    if (!rpc_call(call->pool, &client, &list, NULL, reply, error))
        return false;
    if (reply->status > 1)
        return rpc_client_complain(reply, error);
    return true;
}

/* An agent may also stop where sending it back cannot help. The gate denies all the same. */
static bool may_stop(Pool *pool, const json_t *request, const Reply *verified) {
    const json_t *results = json_own(pool, json_loads(verified->out.data, 0, NULL));
    const bool has_flaky = json_array_size(json_object_get(results, "flaky")) > 0;
    const bool has_violations = json_array_size(json_object_get(results, "violations")) > 0;
    if (verified->status == 0 && !has_flaky && !has_violations)
        return true;

    const json_t *attempts = json_object_get(results, "attempts");
    if (json_is_true(json_object_get(attempts, "exhausted")))
        return true;
    const bool was_sent_back = json_is_true(json_object_get(request, "stop_hook_active"));
    return was_sent_back && json_is_true(json_object_get(results, "unchanged"));
}

bool command_hook_stop(Call *call, Error *error) {
    Buf input;
    if (!rpc_read_input(call->pool, &input, error))
        return false;
    const json_t *request = json_own(call->pool, json_loadb(input.data, input.size, 0, NULL));
    if (!json_is_object(request))
        return FAIL(error, "standard input is not a hook's JSON");

    Reply verified;
    if (!ask(call, "verify --json", &verified, error))
        return false;
    call->says_yes = may_stop(call->pool, request, &verified);
    if (call->says_yes)
        return true;

    Reply report;
    if (!ask(call, "report", &report, error))
        return false;
    terminal_tell(&report.out);
    return FAIL(
        error,
        "the gate would deny; change the code so that it keeps the promises and the contract");
}
