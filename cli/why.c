/* `warrant why`: traces a decision back to the evidence and the approvals that it rests on. */
#include "report/why.h"
#include "cli/shared/session.h"
#include "ledger/evidence.h"

/* Notes in the trace the first piece of evidence that is missing or altered. Such damage is an
 * answer. Any other error is a failure. */
static bool find_loss(Pool *pool, const Ledger *ledger, Trace *trace, Error *error) {
    const DecisionCase *traced = trace->traced;
    Digest output;
    EACH (check, traced->decision.binding) {
        const Finding *finding = decision_case_finding(traced, *check);
        if (finding &&
            !evidence_check_with_output(ledger, finding, &traced->snapshot, &output, error)) {
            trace->loss = text_clean(pool, error->text);
            return error->damage;
        }
    }
    return true;
}

bool command_why(Call *call, Error *error) {
    EntryChoice choice = {0};
    Session session;
    Entry entry;
    DecisionCase traced;
    if (call->operands.count > 0 && !call_entry(call->operands.items[0], &choice.seq, error))
        return false;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (!decision_case_find(call->pool, session.ledger, LEDGER_READ, choice, &entry, error))
        return false;
    if (!decision_case_open(call->pool, session.ledger, LEDGER_READ, &entry, &traced, error))
        return false;

    Trace trace = {.traced = &traced,
                   .registry = &session.ledger->registry,
                   .now = ledger_now(session.ledger)};
    if (!find_loss(call->pool, session.ledger, &trace, error))
        return false;
    if (call->wants_json)
        out_json(&call->out, why_json(&trace));
    else
        why_print(&call->out, &trace);
    call->says_yes = !traced.falsehood && !trace.loss;
    return true;
}
