#include "cli/session.h"
#include "examiner/stage.h"
#include "report/overview.h"

bool command_check(Call *call, Error *error) {
    Session session;
    if (!session_open(call, LOAD_ALL, &session, error) ||
        !stage_check_mounts(&session.project, error) || !session_read(&session, LEDGER_READ, error))
        return false;
    const Overview overview =
        overview_make(call->pool, &session.project, &session.facts, session.workspace);
    if (call->wants_json)
        out_json(&call->out, overview_json(&overview));
    else
        overview_print(&call->out, &overview);
    call->says_yes = true;
    return true;
}
