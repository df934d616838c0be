#include "report/brief.h"
#include "cli/destination.h"

bool command_brief(Call *call, Error *error) {
    Session session;
    Brief brief;
    call->is_for_builder = true;
    if (!session_open(call, LOAD_ALL, &session, error) ||
        !session_read(&session, LEDGER_READ, error) ||
        !brief_make(call->pool, session.project.name, &session.project.baseline, &session.facts,
                    &brief, error))
        return false;
    if (call->wants_json)
        out_json(&call->out, brief_json(&brief));
    else
        buf_puts(&call->out.text, brief_text(call->pool, &brief));
    call->says_yes = true;
    return destination_redirect(&session, error);
}
