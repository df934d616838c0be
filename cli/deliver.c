/* `warrant deliver`: records that a pending promise binds every change from now on. */
#include "cli/shared/session.h"

bool command_deliver(Call *call, Error *error) {
    const char *promise = call->operands.items[0];
    Session session;
    if (!session_open(call, LOAD_INTENT, &session, error))
        return false;
    if (!session_check_promises(&session, &call->operands, error))
        return false;
    if (!session_read(&session, LEDGER_WRITE, error))
        return false;

    /* Delivering twice is no error, so that a pipeline can be run again. */
    if (!strings_has(&session.project.baseline.policy.pending, promise) &&
        !strings_has(&session.facts.delivered, promise))
        return FAIL(error, "%s is not pending: it binds everyone already", promise);

    Entry entry = {.type = ENTRY_DELIVER, .data = delivery_json(promise)};
    if (!session_record(&session, ROLE_GATEKEEPER, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "%s is delivered, and binds every change.", promise));
    return true;
}
