#include "auditor/decision_case.h"
#include "cli/shared/session.h"
#include "examiner/record/contract_guard.h"
#include "gatekeeper/check_standing.h"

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
    if (!decision_case_find(session->call->pool, session->ledger, LEDGER_READ,
                            (EntryChoice){.seq = seq}, &entry, error))
        return false;
    if ((entry.type != ENTRY_WARRANT && entry.type != ENTRY_REVOKE) ||
        !json_get_text(entry.data, "action", &action) ||
        !json_get_digest(entry.data, "snapshot", &snapshot))
        return FAIL(error, "entry %" PRIu64 " is neither a warrant nor its revocation", seq);
    return reinstate(session, &snapshot, action, error);
}

/* The files as they are now become those that the change is held to. */
static bool accept_files(Session *session, Guard *guard, Error *error) {
    const Baseline *baseline = &session->project.baseline;
    if (!session_snapshot(session, error))
        return false;
    GuardScan scan = {&session->project,
                      session->workspace,
                      session->change,
                      session->snapshot.digest,
                      session->tree->commit != NULL,
                      NULL};
    if (baseline->contract)
        *guard = (Guard){.contract = baseline->contract->digest, .files = FILES_KEPT};
    return !guard_is_needed(baseline) ||
           (listing_of_tree(session->call->pool, session->tree, &scan.listing, error) &&
            guard_take_base(&scan, &session->ledger->store, &guard->base, error));
}

static bool reset(Call *call, Error *error) {
    const bool of_violations = call_has(call, OPTION_VIOLATIONS);
    const bool of_attempts = call_has(call, OPTION_ATTEMPTS);
    Guard guard = {0};
    Session session;
    if (of_violations && !extra_require(EXTRA_CONTRACTS, "the option --violations", error))
        return false;
    if (!session_open(call, LOAD_ALL, &session, error) ||
        (of_violations && !accept_files(&session, &guard, error)) ||
        !session_read_as_principal(&session, error))
        return false;
    if (!of_violations && attempts_totals(&session.facts, session.change, true).own == 0)
        return FAIL(error, "no attempt is counted for the change %s; --change names another",
                    session.change);
    Entry entry = {
        .type = ENTRY_RESET,
        .data = guard_put(json_build("{ss sb sb ss ss* ss*}", "change", session.change, "attempts",
                                     of_attempts, "violations", of_violations, "reason",
                                     call_option(call, OPTION_REASON, ""), "snapshot",
                                     of_violations ? session.snapshot.digest.text : NULL, "commit",
                                     of_violations ? session.tree->commit : NULL),
                          &guard)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "The %s of the change %s are set aside.",
                                !of_attempts    ? "violations"
                                : of_violations ? "attempts and violations"
                                                : "attempts",
                                session.change));
    return true;
}

bool command_reopen(Call *call, Error *error) {
    const bool is_reset = call_has(call, OPTION_ATTEMPTS) || call_has(call, OPTION_VIOLATIONS);
    const char *name = call->operands.count > 0 ? call->operands.items[0] : NULL;
    const Check *check = NULL;
    uint64_t seq = 0;
    Session session;
    Error no_number;
    if (is_reset == (name != NULL))
        return FAIL(error, "reopen needs CHECK, or else --attempts or --violations");
    if (!name)
        return reset(call, error);
    if (!call_has(call, OPTION_REASON))
        return FAIL(error, "reopen needs --reason TEXT");
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (session_find_check(&session, name, &check, error))
        return reopen_check(&session, check, error);
    if (policy_gate(&session.project.baseline.policy, name))
        return session_snapshot(&session, error) &&
               reinstate(&session, &session.snapshot.digest, name, error);
    return call_entry(name, &seq, &no_number) && reinstate_entry(&session, seq, error);
}
