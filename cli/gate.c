#include "gatekeeper/gate.h"
#include "base/clock.h"
#include "cli/session.h"
#include "examiner/archive.h"
#include "report/verdict.h"

static bool record(Session *session, const Decision *decision, uint64_t *seq, Error *error) {
    if (!archive_baseline(&session->ledger->store, &session->project.baseline, error))
        return FAIL_OPENLY(error);
    Entry entry = {.type = decision_entry_type(decision),
                   .time = decision->request.now,
                   .data = decision_json(decision)};
    if (!session_record(session, ROLE_GATEKEEPER, &entry, error))
        return false;
    *seq = entry.seq;
    return true;
}

bool command_gate(Call *call, Error *error) {
    const bool is_dry = call_has(call, OPTION_DRY_RUN);
    Request request = {.delivers = call->options[OPTION_DELIVERS]};
    Session session;
    const Baseline *baseline = &session.project.baseline;
    /* The ledger stays locked from the reading of the facts to the recording of the decision. */
    if (!session_open(call, LOAD_ALL, &session, error) ||
        !policy_require_gate(&baseline->policy, call->operands.items[0], &request.gate, error) ||
        !session_check_promises(&session, &request.delivers, error) ||
        !session_snapshot(&session, error) ||
        !session_read(&session, is_dry ? LEDGER_READ : LEDGER_WRITE, error) ||
        !session_check_evidence(&session, NULL, error))
        return false;
    request.left_out = session.tree->left_out;
    request.now = clock_now();
    const Decision decision = gate_decide(call->pool, baseline, &session.facts, &request);
    uint64_t seq = 0;
    if (!is_dry && !record(&session, &decision, &seq, error))
        return false;

    const OpenVerdict open = verdict_open(call->pool, baseline, &session.facts, &decision, seq);
    const Decision *private = call->is_for_builder ? NULL : &decision;
    if (call->wants_json)
        out_json(&call->out, verdict_json(&open, private));
    else
        verdict_print(&call->out, &open, private);
    call->says_yes = decision.verdict == VERDICT_GRANTED || decision.verdict == VERDICT_OVERRIDDEN;
    return true;
}
