#include "cli/session.h"
#include "gatekeeper/standing.h"

bool command_reopen(Call *call, Error *error) {
    const char *id = call->operands.items[0];
    Session session;
    const Check *check = NULL;
    if (!session_open(call, LOAD_ALL, &session, error) ||
        !session_find_check(&session, id, &check, error))
        return false;
    if (!session_snapshot(&session, error) || !session_read(&session, LEDGER_WRITE, error))
        return false;
    const char *snapshot = digest_short(call->pool, &session.snapshot.digest);
    const Standing standing = standing_of(&session.facts, check);
    if (!standing.failure)
        return FAIL(error, "no failure of %s stands on snapshot %s", id, snapshot);

    const Reopening reopening = {.snapshot = session.snapshot.digest,
                                 .check = id,
                                 .check_digest = check->label.digest,
                                 .reason = call_option(call, OPTION_REASON, "")};
    Entry entry = {.type = ENTRY_REOPEN, .data = reopening_json(&reopening)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "The failure of %s on snapshot %s is set aside; %s.",
                                id, snapshot,
                                standing.pass ? "its pass counts now" : "it has yet to pass"));
    return true;
}
