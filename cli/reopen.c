/* `warrant reopen`: a principal sets aside a check's failure, a revocation, or a change's attempts
 * or violations. */
#include "auditor/decision_case.h"
#include "cli/shared/session.h"
#include "examiner/record/contract_guard.h"
#include "gatekeeper/check_standing.h"

#include <inttypes.h>

static bool reopen_check(Session *session, const Check *check, Error *error) {
    Call *call = session->call;
    const char *id = check->label.id;
    if (!session_snapshot(session, error))
        return false;
    if (!session_read_as_principal(session, error))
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
    if (!session_unlock(session, error))
        return false;
    if (!facts_read(pool, session->ledger, LEDGER_WRITE, snapshot, &session->facts, error))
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
    const bool has_right_type = entry.type == ENTRY_WARRANT || entry.type == ENTRY_REVOKE;
    const bool has_action = json_get_text(entry.data, "action", &action);
    const bool has_snapshot = json_get_digest(entry.data, "snapshot", &snapshot);
    if (!has_right_type || !has_action || !has_snapshot)
        return FAIL(error, "entry %" PRIu64 " is neither a warrant nor its revocation", seq);
    return reinstate(session, &snapshot, action, error);
}

/* The files as they are now become those that the change is held to. */
static bool accept_files(Session *session, Guard *guard, Error *error) {
    const Baseline *baseline = &session->project.baseline;
    if (!session_snapshot(session, error))
        return false;
    if (baseline->contract)
        *guard = (Guard){.contract = baseline->contract->digest, .files = FILES_KEPT};
    if (!guard_is_needed(baseline))
        return true;

    GuardScan scan = {.project = &session->project,
                      .workspace = session->workspace,
                      .change = session->change,
                      .snapshot = session->snapshot.digest,
                      .is_commit = session->tree->commit != NULL};
    if (!listing_of_tree(session->call->pool, session->tree, &scan.listing, error))
        return false;
    return guard_take_base(&scan, &session->ledger->store, &guard->base, error);
}

static json_t *reset_json(const Session *session, const Guard *guard) {
    const Call *call = session->call;
    const bool of_violations = call_has(call, OPTION_VIOLATIONS);
    const char *snapshot = NULL;
    const char *commit = NULL;
    if (of_violations) {
        snapshot = session->snapshot.digest.text;
        commit = session->tree->commit;
    }
    json_t *data =
        json_build("{ss sb sb ss ss* ss*}", "change", session->change, "attempts",
                   call_has(call, OPTION_ATTEMPTS), "violations", of_violations, "reason",
                   call_option(call, OPTION_REASON, ""), "snapshot", snapshot, "commit", commit);
    return guard_put(data, guard);
}

static const char *what_is_reset(const Call *call) {
    if (!call_has(call, OPTION_ATTEMPTS))
        return "violations";
    if (!call_has(call, OPTION_VIOLATIONS))
        return "attempts";
    return "attempts and violations";
}

static bool reset_change(Call *call, Error *error) {
    const bool of_violations = call_has(call, OPTION_VIOLATIONS);
    if (of_violations && !extra_require(EXTRA_CONTRACTS, "the option --violations", error))
        return false;
    Session session;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    Guard guard = {0};
    if (of_violations && !accept_files(&session, &guard, error))
        return false;
    if (!session_read_as_principal(&session, error))
        return false;
    if (!of_violations && attempts_totals(&session.facts, session.change, true).own == 0)
        return FAIL(error, "no attempt is counted for the change %s; --change names another",
                    session.change);

    Entry entry = {.type = ENTRY_RESET, .data = reset_json(&session, &guard)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "The %s of the change %s are set aside.",
                                what_is_reset(call), session.change));
    return true;
}

/* `name` is that of a check, or else of a gate, or else the number of an entry. */
static bool reopen_named(Call *call, const char *name, Error *error) {
    if (!call_has(call, OPTION_REASON))
        return FAIL(error, "reopen needs --reason TEXT");
    Session session;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;

    const Check *check = NULL;
    if (session_find_check(&session, name, &check, error))
        return reopen_check(&session, check, error);
    if (policy_gate(&session.project.baseline.policy, name)) {
        if (!session_snapshot(&session, error))
            return false;
        return reinstate(&session, &session.snapshot.digest, name, error);
    }
    /* If it is no number either, the user gets the error that there is no such check. */
    uint64_t seq = 0;
    Error no_number;
    if (!call_entry(name, &seq, &no_number))
        return false;
    return reinstate_entry(&session, seq, error);
}

bool command_reopen(Call *call, Error *error) {
    const bool is_reset = call_has(call, OPTION_ATTEMPTS) || call_has(call, OPTION_VIOLATIONS);
    const bool has_name = call->operands.count > 0;
    if (is_reset == has_name)
        return FAIL(error, "reopen needs CHECK, or else --attempts or --violations");
    if (is_reset)
        return reset_change(call, error);
    return reopen_named(call, call->operands.items[0], error);
}
