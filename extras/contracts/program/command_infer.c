/* `warrant contract infer`: drafts a contract from a trace, or from a recorded build. */
#include "auditor/decision_case.h"
#include "cli/shared/output_file.h"
#include "extras/contracts/program/commands.h"
#include "extras/contracts/program/infer.h"
#include "extras/contracts/program/observe.h"

static bool observe(const Session *session, Observation *observation, Error *error) {
    const Call *call = session->call;
    EntryChoice choice = {0};
    Entry start;
    if (call_has(call, OPTION_RUN_ENTRY) == (call->operands.count > 0))
        return FAIL(error, "give either a trace or --entry");
    if (call->operands.count > 0)
        return infer_read_trace(call->pool, call->operands.items[0], observation, error);
    if (!session->ledger)
        return FAIL(error, "--entry needs a project; name it with -C DIR");
    if (!call_entry(call_option(call, OPTION_RUN_ENTRY, ""), &choice.seq, error))
        return false;
    if (!decision_case_find(call->pool, session->ledger, LEDGER_READ, choice, &start, error))
        return false;
    return observe_build(call->pool, session->ledger, &start, observation, error);
}

bool command_contract_infer(Call *call, Error *error) {
    const char *name = call_option(call, OPTION_AGENT_NAME, NULL);
    Observation observation;
    Contract contract;
    Session session;
    if (name && !session_check_text("--name", name, error))
        return false;
    if (!session_open_or_none(call, &session, error))
        return false;
    if (!observe(&session, &observation, error))
        return false;
    if (name)
        observation.name = name;

    Buf draft = buf_new(call->pool);
    buf_puts(&draft, infer_draft(call->pool, &observation));
    if (!contract_parse(call->pool, "the draft", &draft, &contract, error))
        return false;
    call->says_yes = true;
    return output_file_publish(&session, draft.data,
                               json_build("{ss ss ss}", "name", contract.name, "digest",
                                          contract.digest.text, "text", draft.data),
                               error);
}
