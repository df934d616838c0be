/* `warrant approve`: a principal makes the baseline binding. A ledger's first approval also chooses
 * the toolchains and pins the workspace's tests. */
#include "report/approve.h"
#include "base/path.h"
#include "cli/shared/pinning.h"
#include "cli/terminal.h"
#include "examiner/adopt/toolchain_choice.h"
#include "examiner/record/baseline_store.h"
#include "examiner/record/contract_guard.h"
#include "gatekeeper/fact_gathering.h"
#include "report/check.h"
#include "report/keys.h"
#include "report/pin.h"

#include <inttypes.h>

/* --expect takes the whole digest, since whoever proposes a baseline could make a second one with
 * the same first few digits. */
static bool read_expectation(const Call *call, Digest *expected, Error *error) {
    const char *typed = call_option(call, OPTION_EXPECT, NULL);
    if (typed && !digest_parse_typed(typed, expected))
        return FAIL(error, "--expect needs all 64 digits that `warrant approve --dry-run` prints");
    return true;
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
 * hides one behind an approval of her own. If the store has lost the files of that baseline, the
 * approval goes on, since approving again is how the store is mended. */
static ApproveView review(const Session *session) {
    const Approvals *approvals = &session->facts.approvals;
    const Baseline *baseline = &session->project.baseline;
    const bool is_repeat = digest_equal(&approvals->settled.baseline, &baseline->digest);
    ApproveView made = {.baseline = baseline->digest,
                        .since = is_repeat ? approvals->settled_before : approvals->settled};
    if (is_repeat)
        made.repeated = approvals->settled;
    Error lost;
    if (made.since.stamp.seq > 0 &&
        !baseline_diff_since(session->call->pool, &session->ledger->store, &made.since.baseline,
                             baseline, &made.changes, &lost))
        made.problem = text_clean(session->call->pool, lost.text);
    return made;
}

/* The files that a contract guards are held to how they were when it was first approved. Where
 * the workspace is not at hand, gates deny until something else names a base. */
static bool take_first_base(Session *session, Guard *guard, Error *error) {
    const Baseline *baseline = &session->project.baseline;
    GuardScan scan = {.project = &session->project, .workspace = session->workspace};
    Error absent;
    if (!guard_is_needed(baseline) || guard_has_any_base(&session->facts))
        return true;
    if (!session_list(session, &absent))
        return true;
    guard->contract = baseline->contract->digest;
    if (!listing_of_tree(session->call->pool, session->tree, &scan.listing, error))
        return false;
    return guard_take_base(&scan, &session->ledger->store, &guard->base, error);
}

static bool record(Session *session, Entry *entry, Error *error) {
    Pool *pool = session->call->pool;
    const Baseline *baseline = &session->project.baseline;
    Store *store = &session->ledger->store;
    const Approval approval = {.baseline = baseline->digest,
                               .note = call_option(session->call, OPTION_NOTE, ""),
                               .quorums = approval_quorums(pool, &baseline->policy)};
    Guard guard = {0};
    if (!baseline_store_baseline(store, baseline, error))
        return false;
    if (!baseline_store_checks(store, baseline, error))
        return false;
    if (!take_first_base(session, &guard, error))
        return false;

    *entry = (Entry){.type = ENTRY_APPROVE, .data = guard_put(approval_json(&approval), &guard)};
    if (!session_record(session, ROLE_PRINCIPAL, entry, error))
        return false;
    session->facts.principals = key_registry_principals(&session->ledger->registry, entry->seq);
    if (!facts_add(pool, &session->facts, entry))
        return FAIL(error, "the approval is malformed");
    return true;
}

static bool is_first_approval(const Facts *facts) {
    return facts->approvals.history.count == 0 && facts->pins.signed_by_any.count == 0;
}

/* Only a ledger's first approval chooses toolchains, since later the builder could sway the choice.
 * The choice edits the policy, so it is not made for a baseline that is under review either. A
 * project that cannot be read is passed over here, and the approval itself will say why. */
static bool choose_toolchains(Call *call, ToolchainChoice *choice, Error *error) {
    Session session;
    Error later;
    if (call_has(call, OPTION_DRY_RUN) || call_has(call, OPTION_EXPECT) ||
        call_has(call, OPTION_NO_SANDBOX))
        return true;
    if (!session_open(call, LOAD_ALL, &session, &later))
        return true;
    if (!choice_is_open(&session.project))
        return true;

    const bool is_read = session_read(&session, LEDGER_READ, &later);
    ledger_close(session.ledger);
    if (!is_read || !is_first_approval(&session.facts))
        return true;
    if (!session_list(&session, &later))
        return true;
    const Survey survey = {call->pool, session.tree, session.project.root, RUNNER_NONE};
    return choice_make(&survey, &session.project, terminal_watcher(false), choice, error);
}

static void print_choice(Call *call, const ToolchainChoice *choice) {
    const char *programs = strings_join(call->pool, &choice->programs, ", ");
    if (choice->programs.count == 0)
        return;
    if (choice->are_the_systems)
        out_line(&call->out, STYLE_WARNING,
                 "The %s on your PATH lacks what the checks need, so they get the system's.",
                 programs);
    else
        out_line(&call->out, STYLE_PLAIN, "The checks get the %s on your PATH.", programs);
    out_line(&call->out, STYLE_PLAIN, "Added to " POLICY_FILE " as sandbox.path: %s",
             strings_join(call->pool, &choice->folders, ", "));
}

static json_t *choice_json(const ToolchainChoice *choice) {
    if (choice->programs.count == 0)
        return json_null();
    return json_build("{so so}", "programs", json_strings(&choice->programs), "path",
                      json_strings(&choice->folders));
}

/* What the first approval has pinned. */
typedef struct {
    bool is_due;
    Entry entry; /* its number is 0 if nothing was */
    PinnedCounts counts;
    Error problem;
} FirstPin;

static bool is_bare_repository(const char *folder) {
    SCOPED_POOL(local);
    return file_exists(path_join(local, folder, "HEAD")) &&
           file_exists(path_join(local, folder, "objects")) &&
           file_exists(path_join(local, folder, "refs"));
}

static bool pin_workspace(Session *session, FirstPin *first, Error *error) {
    Pin pin;
    if (session->workspace && is_bare_repository(session->workspace))
        VEC_PUSH(session->call->pool, &session->call->options[OPTION_REV], "HEAD");
    if (!session_list(session, error))
        return false;
    if (!store_hold(&session->ledger->store, HOLD_TO_ADD, error))
        return false;
    if (!pinning_take(session, &pin, error))
        return false;
    if (!session_read(session, LEDGER_WRITE, error))
        return false;
    first->counts = pinned_counts(&session->project.baseline, session->tree);
    return pinning_record(session, &pin, &first->entry, error);
}

/* Only a ledger's first approval pins tests, since later the workspace is the builder's. If they
 * cannot be pinned the approval still stands, and gates say what is missing. */
static void take_reference(Session *session, FirstPin *first) {
    if (!pin_workspace(session, first, &first->problem))
        first->entry.seq = 0;
}

static void print_pin(const Session *session, const FirstPin *first) {
    Call *call = session->call;
    if (!first->is_due)
        return;
    if (call_has(call, OPTION_DRY_RUN))
        out_line(&call->out, STYLE_PLAIN, "That also pins the workspace's tests as they then are.");
    else if (first->entry.seq > 0)
        out_line(&call->out, STYLE_PLAIN, "Pinned snapshot %s: %s.",
                 digest_short(call->pool, &session->snapshot.digest),
                 pinned_counts_text(call->pool, first->counts));
    else
        out_line(&call->out, STYLE_WARNING, "No tests are pinned: %s. `warrant pin` does that.",
                 first->problem.text);
    if (first->entry.seq > 0 && !pins_find(&session->facts, first->entry.seq))
        out_line(&call->out, STYLE_WARNING,
                 "That counts once %" PRIu64
                 " principals have pinned it. The others run `warrant pin`.",
                 pins_keys_needed(&session->facts));
}

static json_t *first_pin_json(const Session *session, const FirstPin *first) {
    if (first->entry.seq == 0)
        return json_null();
    return json_build("{so ss so}", "entry", json_count(first->entry.seq), "snapshot",
                      session->snapshot.digest.text, "pinned", pinned_counts_json(first->counts));
}

static void print(const Session *session, const ApproveView *review, const Entry *entry,
                  const FirstPin *first) {
    Call *call = session->call;
    const Baseline *baseline = &session->project.baseline;
    const char *size = check_view_size(call->pool, baseline);
    const CheckView overview =
        check_view_make(call->pool, &session->project, &session->facts, NULL);
    approve_view_print(&call->out, review);
    if (entry->seq > 0) {
        session_confirm(session, entry,
                        pool_printf(call->pool, "Approved baseline %s with the key %s: %s.",
                                    digest_short(call->pool, &baseline->digest),
                                    keys_name(&session->ledger->registry, &entry->key), size));
    } else {
        out_line(&call->out, STYLE_PLAIN,
                 "A dry run: nothing was recorded. To sign these %s:", size);
        out_line(&call->out, STYLE_BOLD, "  warrant approve --expect %s", baseline->digest.text);
    }
    print_pin(session, first);
    check_view_print_warnings(&call->out, &overview);
    keys_advise(&call->out, &session->ledger->registry);
}

static json_t *approval_view_json(const Session *session, const ApproveView *reviewed,
                                  const Entry *entry, const FirstPin *first) {
    const Call *call = session->call;
    json_t *value = approve_view_json(reviewed);
    json_put(value, "note", json_string(call_option(call, OPTION_NOTE, "")));
    json_put(value, "entry", call_has(call, OPTION_DRY_RUN) ? json_null() : json_count(entry->seq));
    json_put(value, "pin", first_pin_json(session, first));
    return value;
}

static bool open_session(Call *call, Session *session, Error *error) {
    Digest expected = DIGEST_ZERO;
    if (!read_expectation(call, &expected, error))
        return false;
    if (!session_open(call, LOAD_ALL, session, error))
        return false;
    if (!check_expectation(session, &expected, error))
        return false;
    if (call_has(call, OPTION_DRY_RUN))
        return session_read(session, LEDGER_READ, error);
    return session_read_as_principal(session, error);
}

static bool approve(Call *call, const ToolchainChoice *choice, Error *error) {
    Session session;
    if (!open_session(call, &session, error))
        return false;

    /* These two describe the ledger as it was before this approval. */
    const ApproveView reviewed = review(&session);
    FirstPin first = {.is_due = is_first_approval(&session.facts)};
    Entry entry = {0};
    if (!call_has(call, OPTION_DRY_RUN)) {
        if (!record(&session, &entry, error))
            return false;
        if (first.is_due)
            take_reference(&session, &first);
    }

    call->says_yes = true;
    if (call->wants_json) {
        json_t *value = approval_view_json(&session, &reviewed, &entry, &first);
        json_put(value, "toolchains", choice_json(choice));
        out_json(&call->out, value);
    } else {
        print_choice(call, choice);
        print(&session, &reviewed, &entry, &first);
    }
    return true;
}

/* Takes the chosen toolchains out of the policy again. Always false. */
static bool undo_choice(ToolchainChoice *choice, Error *error) {
    Error kept;
    if (!edits_undo(&choice->edits, &kept))
        error_set_advice(error, "The toolchains that were tried are still in the policy: %s",
                         kept.text);
    return false;
}

bool command_approve(Call *call, Error *error) {
    ToolchainChoice choice = {0};
    if (!choose_toolchains(call, &choice, error))
        return undo_choice(&choice, error);
    if (!approve(call, &choice, error))
        return undo_choice(&choice, error);
    return true;
}
