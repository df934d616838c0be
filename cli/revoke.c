/* `warrant revoke`: withdraws a warrant. */
#include "auditor/decision_case.h"
#include "cli/shared/session.h"

#include <inttypes.h>

/* Fills in the action and the snapshot. False if the entry is no warrant. */
static bool read_warrant(const Entry *warrant, Revocation *revocation) {
    if (warrant->type != ENTRY_WARRANT)
        return false;
    if (!json_get_text(warrant->data, "action", &revocation->action))
        return false;
    return json_get_digest(warrant->data, "snapshot", &revocation->snapshot);
}

/* This needs nothing but the entry, so that no lost file keeps a warrant from being withdrawn. */
bool command_revoke(Call *call, Error *error) {
    Revocation revocation = {.reason = call_option(call, OPTION_REASON, "")};
    Session session;
    Entry warrant;
    if (!call_entry(call->operands.items[0], &revocation.warrant, error))
        return false;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (!decision_case_find(call->pool, session.ledger, LEDGER_READ,
                            (EntryChoice){.seq = revocation.warrant}, &warrant, error))
        return false;
    if (!read_warrant(&warrant, &revocation)) {
        error_set(error, "entry %" PRIu64 " is of the type %s, and no warrant", warrant.seq,
                  entry_type_name(warrant.type));
        return FAIL_ADVISING(error, "`warrant log --type warrant` lists them.");
    }

    if (!session_unlock(&session, error))
        return false;
    if (!facts_read(call->pool, session.ledger, LEDGER_WRITE, &revocation.snapshot, &session.facts,
                    error))
        return false;
    const Revocation *earlier = facts_revocation(&session.facts, revocation.action);
    const bool is_revoked =
        earlier && earlier->stamp.seq > warrant.seq && earlier->reinstated.seq == 0;
    if (is_revoked)
        return FAIL(error, "entry %" PRIu64 " has revoked that warrant already",
                    earlier->stamp.seq);

    Entry entry = {.type = ENTRY_REVOKE, .data = revocation_json(&revocation)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool,
                                "Snapshot %s has no warrant for %s any more, and earns none until "
                                "`warrant reopen %" PRIu64 " --reason TEXT`.",
                                digest_short(call->pool, &revocation.snapshot), revocation.action,
                                warrant.seq));
    return true;
}
