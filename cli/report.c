#include "cli/destination.h"
#include "report/status.h"

bool command_report(Call *call, Error *error) {
    Session session;
    const Baseline *baseline = &session.project.baseline;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    session.wants_questions = true;
    if (!session_snapshot(&session, error) || !session_read(&session, LEDGER_READ, error))
        return false;
    if (call->is_for_builder)
        session.facts = standing_for_builder(call->pool, baseline, &session.facts, session.change);
    const char **words = pool_alloc(call->pool, baseline->checks.count, sizeof(const char *));
    if (!session_check_evidence(&session, words, error))
        return false;

    const StatusSource source = {session.project.name,         baseline,      &session.facts, words,
                                 session_decide_all(&session), session.change};
    const OpenStatus open = status_open(call->pool, &source);
    const PrivateStatus *private =
        call->is_for_builder ? NULL : status_private(call->pool, &source);
    call->out.has_colour &= !call_has(call, OPTION_OUT);
    if (call->wants_json)
        out_json(&call->out, status_json(&open, private));
    else
        status_print(&call->out, &open, private);
    call->says_yes = true;
    return destination_redirect(&session, error);
}
