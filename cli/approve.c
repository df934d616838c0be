#include "cli/session.h"
#include "examiner/archive.h"
#include "examiner/guard.h"
#include "report/approval.h"
#include "report/keys.h"
#include "report/overview.h"

/* All of the digits: whoever proposes a baseline could make a second with the same first few. */
static bool read_expectation(const Call *call, Digest *expected, Error *error) {
    return !call_has(call, OPTION_EXPECT) ||
           digest_parse_typed(call_option(call, OPTION_EXPECT, ""), expected) ||
           FAIL(error, "--expect needs all 64 digits that `warrant approve --dry-run` prints");
}

static bool check_expectation(const Session *session, const Digest *expected, Error *error) {
    const Digest *found = &session->project.baseline.digest;
    if (!call_has(session->call, OPTION_EXPECT) || digest_equal(expected, found))
        return true;
    error_set(error, "nothing was approved: the baseline is not the one that was reviewed");
    error_set_advice(error, "`warrant approve --dry-run` shows it as it is now.");
    return FAIL_AS_NO(error);
}

/* The changes are those since the last baseline that had all of its approvals, so that nobody
 * hides one behind an approval of her own. Lost files stop nothing, since approving again is how
 * they are mended. */
static Review review(const Session *session) {
    const Approvals *approvals = &session->facts.approvals;
    const Baseline *baseline = &session->project.baseline;
    const bool is_repeat = digest_equal(&approvals->settled.baseline, &baseline->digest);
    Review made = {.baseline = baseline->digest,
                   .since = is_repeat ? approvals->settled_before : approvals->settled};
    if (is_repeat)
        made.repeated = approvals->settled;
    Error lost;
    if (made.since.stamp.seq > 0 &&
        !changes_since(session->call->pool, &session->ledger->store, &made.since.baseline, baseline,
                       &made.changes, &lost))
        made.problem = text_clean(session->call->pool, lost.text);
    return made;
}

/* The files that a contract guards are held to how they were when it was first approved. Where
 * the workspace is not at hand, gates deny until something else names a base. */
static bool take_first_base(Session *session, Guard *guard, Error *error) {
    const Baseline *baseline = &session->project.baseline;
    Sighting sighting = {.project = &session->project, .workspace = session->workspace};
    Error absent;
    if (!guard_is_needed(baseline) || session->facts.guarded.bases.count > 0)
        return true;
    if (!session_list(session, &absent))
        return true;
    guard->contract = baseline->contract->digest;
    return guard_list(session->call->pool, session->tree, &sighting.listing, error) &&
           guard_begin(&sighting, &session->ledger->store, &guard->base, error);
}

static bool record(Session *session, Entry *entry, Error *error) {
    Pool *pool = session->call->pool;
    const Baseline *baseline = &session->project.baseline;
    Store *store = &session->ledger->store;
    const Approval approval = {.baseline = baseline->digest,
                               .note = call_option(session->call, OPTION_NOTE, ""),
                               .quorums = approval_quorums(pool, &baseline->policy)};
    Guard guard = {0};
    if (!archive_baseline(store, baseline, error) || !archive_checks(store, baseline, error) ||
        !take_first_base(session, &guard, error))
        return false;
    *entry = (Entry){.type = ENTRY_APPROVE, .data = guard_put(approval_json(&approval), &guard)};
    if (!session_record(session, ROLE_PRINCIPAL, entry, error))
        return false;
    session->facts.principals = roster_principals(&session->ledger->roster, entry->seq);
    return facts_add(pool, &session->facts, entry) || FAIL(error, "the approval is malformed");
}

static void print(const Session *session, const Review *review, const Entry *entry) {
    Call *call = session->call;
    const Baseline *baseline = &session->project.baseline;
    const char *size = overview_size(call->pool, baseline);
    const Overview overview = overview_make(call->pool, &session->project, &session->facts, NULL);
    review_print(&call->out, review);
    if (entry->seq > 0) {
        session_confirm(session, entry,
                        pool_printf(call->pool, "Approved baseline %s with the key %s: %s.",
                                    digest_short(call->pool, &baseline->digest),
                                    keys_name(&session->ledger->roster, &entry->key), size));
    } else {
        out_line(&call->out, STYLE_PLAIN,
                 "A dry run: nothing was recorded. To sign these %s:", size);
        out_line(&call->out, STYLE_BOLD, "  warrant approve --expect %s", baseline->digest.text);
    }
    overview_print_warnings(&call->out, &overview);
    keys_advise(&call->out, &session->ledger->roster);
}

bool command_approve(Call *call, Error *error) {
    const bool is_dry = call_has(call, OPTION_DRY_RUN);
    Digest expected = DIGEST_ZERO;
    Entry entry = {0};
    Session session;
    if (!read_expectation(call, &expected, error) ||
        !session_open(call, LOAD_ALL, &session, error) ||
        !check_expectation(&session, &expected, error) ||
        !(is_dry ? session_read(&session, LEDGER_READ, error)
                 : session_read_as_principal(&session, error)))
        return false;
    const Review reviewed = review(&session);
    if (!is_dry && !record(&session, &entry, error))
        return false;
    call->says_yes = true;
    if (!call->wants_json) {
        print(&session, &reviewed, &entry);
        return true;
    }
    json_t *value = review_json(&reviewed);
    json_put(value, "note", json_string(call_option(call, OPTION_NOTE, "")));
    json_put(value, "entry", is_dry ? json_null() : json_count(entry.seq));
    out_json(&call->out, value);
    return true;
}
