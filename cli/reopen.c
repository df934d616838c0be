#include "auditor/case.h"
#include "cli/session.h"
#include "gatekeeper/standing.h"

#include <inttypes.h>

static bool reopen_check(Session *session, const Check *check, Error *error) {
    Call *call = session->call;
    const char *id = check->label.id;
    if (!session_snapshot(session, error) || !session_read_as_principal(session, error))
        return false;
    const char *snapshot = digest_short(call->pool, &session->snapshot.digest);
    const Standing standing = standing_of(&session->facts, check);
    if (!standing.failure)
        return FAIL(error, "no failure of %s stands on snapshot %s", id, snapshot);

    const Reopening reopening = {.snapshot = session->snapshot.digest,
                                 .check = id,
                                 .check_digest = check->label.digest,
                                 .reason = call_option(call, OPTION_REASON, "")};
    Entry entry = {.type = ENTRY_REOPEN, .data = reopening_json(&reopening)};
    if (!session_record(session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(session, &entry,
                    pool_printf(call->pool, "The failure of %s on snapshot %s is set aside; %s.",
                                id, snapshot,
                                standing.pass ? "its pass counts now" : "it has yet to pass"));
    return true;
}

/* The warrant that was revoked stays withdrawn: the gate must grant anew. */
static bool reinstate(Session *session, const Digest *snapshot, const char *action, Error *error) {
    Pool *pool = session->call->pool;
    if (!session_unlock(session, error) ||
        !facts_read(pool, session->ledger, LEDGER_WRITE, snapshot, &session->facts, error))
        return false;
    const Revocation *revocation = facts_revocation(&session->facts, action);
    if (!revocation || revocation->reinstated.seq > 0)
        return FAIL(error,
                    "no revocation for %s stands on snapshot %s; `warrant gate %s --dry-run` names "
                    "any of an earlier gate",
                    action, digest_short(pool, snapshot), action);
    Revocation lifted = *revocation;
    lifted.reason = call_option(session->call, OPTION_REASON, "");
    Entry entry = {.type = ENTRY_REINSTATE, .data = revocation_json(&lifted)};
    if (!session_record(session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(session, &entry,
                    pool_printf(pool, "Snapshot %s can earn a new warrant for %s.",
                                digest_short(pool, snapshot), action));
    return true;
}

static bool reinstate_entry(Session *session, uint64_t seq, Error *error) {
    const char *action = NULL;
    Digest snapshot;
    Entry entry;
    if (!case_find(session->call->pool, session->ledger, LEDGER_READ, (EntryChoice){.seq = seq},
                   &entry, error))
        return false;
    if ((entry.type != ENTRY_WARRANT && entry.type != ENTRY_REVOKE) ||
        !json_get_text(entry.data, "action", &action) ||
        !json_get_digest(entry.data, "snapshot", &snapshot))
        return FAIL(error, "entry %" PRIu64 " is neither a warrant nor its revocation", seq);
    return reinstate(session, &snapshot, action, error);
}

bool command_reopen(Call *call, Error *error) {
    const char *name = call->operands.items[0];
    const Check *check = NULL;
    uint64_t seq = 0;
    Session session;
    Error no_number;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (session_find_check(&session, name, &check, error))
        return reopen_check(&session, check, error);
    if (policy_gate(&session.project.baseline.policy, name))
        return session_snapshot(&session, error) &&
               reinstate(&session, &session.snapshot.digest, name, error);
    return call_entry(name, &seq, &no_number) && reinstate_entry(&session, seq, error);
}
