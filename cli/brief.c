/* `warrant brief`: prints the builder's instructions. */
#include "report/brief.h"
#include "cli/shared/output_file.h"

#include <string.h>

bool command_brief(Call *call, Error *error) {
    Session session;
    Brief brief;
    call->is_for_builder = true;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!session_read(&session, LEDGER_READ, error))
        return false;
    if (!brief_make(call->pool, session.project.name, &session.project.baseline, &session.facts,
                    &brief, error))
        return false;

    const char *text = brief_text(call->pool, &brief);
    if (call->wants_json)
        out_json(&call->out, brief_json(&brief));
    else
        out_inert(&call->out, text, strlen(text), SPELL_TEXT);
    call->says_yes = true;
    return output_file_redirect(&session, error);
}
