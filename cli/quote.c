/* `warrant quote`: tells what a gate would demand of a change, without recording anything. */
#include "report/quote.h"
#include "cli/shared/gate_request.h"
#include "gatekeeper/gate.h"

bool command_quote(Call *call, Error *error) {
    Session session;
    const Baseline *baseline = &session.project.baseline;
    const Gate *gate = NULL;
    Strings paths = {0};
    Request request;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    session.ledger->must_be_fresh = true;
    if (!policy_require_gate(&baseline->policy, call->operands.items[0], &gate, error))
        return false;
    if (!session_check_promises(&session, &call->options[OPTION_DELIVERS], error))
        return false;
    if (!session_snapshot(&session, error))
        return false;
    if (!session_read(&session, LEDGER_READ, error))
        return false;
    if (!gate_request_make(&session, gate, &request, &paths, error))
        return false;
    GateResult result;
    gate_answer(call->pool, baseline, &session.facts, &request, call->is_for_builder, &result);
    if (call->wants_json)
        out_json(&call->out, quote_json(&result.told, &paths, call->is_for_builder));
    else
        quote_print(&call->out, &result.told, &paths, call_source_options(call),
                    call->is_for_builder);
    call->says_yes = true;
    return true;
}
