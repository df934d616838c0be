#include "cli/session.h"
#include "examiner/archive.h"
#include "report/overview.h"

bool command_approve(Call *call, Error *error) {
    Session session;
    if (!session_open(call, LOAD_ALL, &session, error) ||
        !session_read(&session, LEDGER_WRITE, error))
        return false;
    const Baseline *baseline = &session.project.baseline;
    Store *store = &session.ledger->store;
    if (!archive_baseline(store, baseline, error) || !archive_checks(store, baseline, error))
        return false;
    const Approval approval = {.baseline = baseline->digest,
                               .note = call_option(call, OPTION_NOTE, "")};
    Entry entry = {.type = ENTRY_APPROVE, .data = approval_json(&approval)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;

    session_confirm(&session, &entry,
                    pool_printf(call->pool, "Approved baseline %s: %s.",
                                digest_short(call->pool, &baseline->digest),
                                overview_size(call->pool, baseline)));
    if (!call->wants_json) {
        const Overview overview = overview_make(call->pool, &session.project, &session.facts, NULL);
        overview_print_warnings(&call->out, &overview);
    }
    return true;
}
