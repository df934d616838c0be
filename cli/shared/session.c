#include "cli/shared/session.h"

#include "auditor/ledger_audit.h"
#include "base/clock.h"
#include "base/path.h"
#include "cli/shared/pinning.h"
#include "examiner/source/source.h"
#include "gatekeeper/check_standing.h"
#include "gatekeeper/gate.h"
#include "ledger/check_output.h"
#include "ledger/unrecorded_failures.h"
#include "policy/separation.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_TEXT = 64 * 1024 };

static bool find_workspace(Session *session, Error *error) {
    const Project *project = &session->project;
    const char *given = call_option(session->call, OPTION_WORKSPACE, NULL);
    Place place = project->workspace;
    if (given && !place_find(session->call->pool, ".", given, &place, error))
        return FAIL_OPENLY(error);
    const bool is_in_a_commit =
        call_has(session->call, OPTION_REV) || call_has(session->call, OPTION_MERGE_INTO);
    if (given && !is_in_a_commit && !file_exists(place.real)) {
        error_set(error, "the workspace %s does not exist", given);
        return FAIL_OPENLY(error);
    }
    session->workspace = place.real;
    session->change = change_name(session->call->pool, call_option(session->call, OPTION_CHANGE,
                                                                   place.real ? place.real : "-"));
    /* The builder can still write in the policy's workspace when another is examined. */
    if ((!project->workspace.real || separation_check(project, project->workspace.real, error)) &&
        (!given || separation_check(project, place.real, error)))
        return true;
    if (session->call->is_for_builder)
        error_set(error, "the workspace and the control side overlap; ask a principal");
    return FAIL_OPENLY(error);
}

static bool check_recorded_options(const Call *call, Error *error) {
    static const OptionId RECORDED[] = {OPTION_BY, OPTION_REASON, OPTION_NOTE};
    for (size_t i = 0; i < LENGTH(RECORDED); i++) {
        const char *text = call_option(call, RECORDED[i], "");
        if (*text && !session_check_text(OPTIONS[RECORDED[i]].name, text, error))
            return false;
    }
    return true;
}

Keyring session_keyring(const Session *session) {
    return (Keyring){session->project.home.real, call_option(session->call, OPTION_KEY, NULL),
                     session->project.machine_key.real};
}

static bool find_ledger(Session *session, Error *error) {
    const Project *project = &session->project;
    Pool *pool = session->call->pool;
    const Key *trusted = NULL;
    Ledger *ledger = ledger_new(pool, project->ledger.real, project->ledger.named, NULL);
    session->ledger = ledger;
    ledger->keyring = session_keyring(session);
    /* Views show this machine's copy. What a principal or a dry run acts on is fetched. */
    ledger->must_be_fresh = (session->call->command->options & (WITH(KEY) | WITH(DRY_RUN))) &&
                            !(session->call->command->options & WITH(ACCEPT));
    /* With the dot, git cannot take NAME.git for NAME, which nothing keeps from builders. */
    ledger_set_remote(ledger, project->remote.real ? path_join(pool, project->remote.real, ".")
                                                   : project->baseline.policy.remote);

    if (ledger->remote)
        ledger->remote->is_discreet = session->call->is_for_builder;
    if (ledger->keyring.chosen && !is_identifier(ledger->keyring.chosen))
        return FAIL(error, "--key takes a key's name; `warrant key list` shows them");
    if (project->trusted_key.real &&
        !keyring_read_public(pool, project->trusted_key.real, &trusted, error)) {
        error_add_context(error, "WARRANT_TRUST");
        return FAIL_OPENLY(error);
    }
    ledger->pin = trusted ? key_id(trusted) : project->pin;
    return true;
}

bool session_open(Call *call, LoadDepth depth, Session *session, Error *error) {
    Project *project = &session->project;
    const char *root = NULL;
    *session = (Session){.call = call};
    if (!check_recorded_options(call, error) || !project_find(call->pool, &root, error))
        return FAIL_OPENLY(error);
    if (!root) {
        error_set(error, "there is no " POLICY_FILE " in this folder or above it");
        error_set_advice(error, "Name the project with -C DIR, or start one with `warrant init`.");
        return FAIL_OPENLY(error);
    }
    if (!project_open(call->pool, root, project, error) ||
        !separation_check_layout(project, error) || !find_workspace(session, error) ||
        !find_ledger(session, error))
        return false;
    return depth == LOAD_POLICY ||
           (depth == LOAD_ALL ? project_load : project_load_intent)(call->pool, project, error);
}

bool session_open_or_none(Call *call, Session *session, Error *error) {
    const char *root = NULL;
    if (!project_find(call->pool, &root, error))
        return false;
    if (root)
        return session_open(call, LOAD_POLICY, session, error);
    *session = (Session){.call = call};
    return project_open_none(call->pool, &session->project, error) &&
           path_resolve(call->pool, call_option(call, OPTION_WORKSPACE, "."), &session->workspace,
                        error);
}

bool session_find_check(const Session *session, const char *id, const Check **check, Error *error) {
    *check = checks_find(&session->project.baseline.checks, id);
    return *check || FAIL(error, "there is no check %s; `warrant check` shows them", id);
}

/* Unsandboxed, the builder's code could print the hidden checks in a visible one's output. */
static bool check_may_go_bare(const Session *session, Error *error) {
    EACH (gate, session->project.baseline.policy.gates)
        if (session->call->is_for_builder && gate->min_isolation != ISOLATION_NONE) {
            error_set(
                error,
                "--no-sandbox is refused to a builder unless every gate has min_isolation: none");
            return FAIL_OPENLY(error);
        }
    return true;
}

bool session_list(Session *session, Error *error) {
    const Call *call = session->call;
    const Source source = {.workspace = session->workspace,
                           .rev = call_option(call, OPTION_REV, NULL),
                           .is_bare = call_has(call, OPTION_NO_SANDBOX),
                           .into = call_option(call, OPTION_MERGE_INTO, NULL)};
    if (source.is_bare && !check_may_go_bare(session, error))
        return false;
    if (session->workspace)
        return source_list(call->pool, &session->project, source, &session->tree, error);
    error_set(error, "no workspace is named");
    error_set_advice(error, "Give --workspace DIR, or set project.workspace in " POLICY_FILE ".");
    return FAIL_OPENLY(error);
}

bool session_snapshot(Session *session, Error *error) {
    if (session->project.baseline.policy.risk.count > 0)
        session->listing = json_own(session->call->pool, json_build("{}"));
    return session_list(session, error) && pinning_trace_if_needed(session, error) &&
           snapshot_take(session->tree, (SnapshotCopies){.listing = session->listing},
                         &session->snapshot, error);
}

bool session_read(Session *session, LedgerMode mode, Error *error) {
    const Digest *snapshot = session->snapshot.tree ? &session->snapshot.digest : NULL;
    const FactScope scope = {.snapshot = snapshot,
                             .change = session->change,
                             .lineage = session->lineage,
                             .wants_questions = session->wants_questions,
                             .skips_costly = session->skips_costly,
                             .is_during_run = call_has(session->call, OPTION_RUN)};
    /* No snapshot may be judged while a failure that this machine has found is off the record. */
    if (snapshot && !unrecorded_flush(session->ledger, error))
        return FAIL_OPENLY(error);
    return facts_focus(session->call->pool, session->ledger, mode, scope, &session->facts, error);
}

bool session_prepare_to_examine(Session *session, Error *error) {
    Ledger *ledger = session->ledger;
    const Key *key = NULL;
    const bool is_usable =
        session_read(session, LEDGER_WRITE, error) &&
        (ledger->state.count == 0 || ledger_key(ledger, ROLE_EXAMINER, &key, error));
    ledger_close(ledger);
    return is_usable;
}

bool session_unlock(Session *session, Error *error) {
    Ledger *ledger = session->ledger;
    const Key *key = NULL;
    if (!keyring_any_locked(&ledger->keyring))
        return true;
    const bool is_open =
        ledger_open(ledger, call_has(session->call, OPTION_ACCEPT) ? LEDGER_ACCEPT : LEDGER_READ,
                    (LedgerVisitor){0}, error);
    ledger_close(ledger);
    return is_open && ledger_key(ledger, ROLE_PRINCIPAL, &key, error);
}

bool session_read_as_principal(Session *session, Error *error) {
    return session_unlock(session, error) && session_read(session, LEDGER_WRITE, error);
}

static bool conceal_damage(const Session *session, uint64_t seq, Error *error) {
    if (!session->call->is_for_builder)
        return false;
    error_set(error, "what entry %" PRIu64 " of the ledger relies on is missing or altered", seq);
    error_set_advice(error, "A principal learns the way out from `warrant log --verify`.");
    return FAIL_OPENLY(error);
}

static bool check_finding(const Session *session, const Finding *finding, const char **words,
                          Error *error) {
    SCOPED_POOL(local);
    Digest output;
    Buf bytes;
    if (!evidence_check(session->ledger, finding, &session->facts.snapshot, &output, error) ||
        (words && !output_get(local, &session->ledger->store, &output, &bytes, error)))
        return conceal_damage(session, finding->seq, error);
    if (words)
        *words = text_excerpt(session->call->pool, bytes.data, bytes.size);
    return true;
}

bool session_check_evidence(const Session *session, const char **words, Error *error) {
    const Checks *checks = &session->project.baseline.checks;
    const Approval *approval = &session->facts.approvals.latest;
    if (approval->stamp.seq > 0 &&
        !audit_baseline(&session->ledger->store, approval->stamp.seq, &approval->baseline, error))
        return conceal_damage(session, approval->stamp.seq, error);
    for (size_t i = 0; i < checks->count; i++) {
        const Standing standing = standing_of(&session->facts, &checks->items[i]);
        const Finding *finding = standing_finding(&standing);
        if (finding && !check_finding(session, finding,
                                      words && finding != standing.pass ? &words[i] : NULL, error))
            return false;
        if (standing.state == CHECK_PASSED && standing.latest_pass != standing.pass &&
            !check_finding(session, standing.latest_pass, NULL, error))
            return false;
    }
    return true;
}

bool session_check_contract(const Session *session, Error *error) {
    SCOPED_POOL(local);
    const Approval *approval = &session->facts.approvals.latest;
    const Baseline *baseline = &session->project.baseline;
    json_t *approved = NULL;
    const char *digest = "";
    if (approval->stamp.seq == 0 || digest_equal(&approval->baseline, &baseline->digest))
        return true;
    if (!store_get_json(local, &session->ledger->store, &approval->baseline, &approved, error))
        return false;
    if (!json_get_text(approved, "contract", &digest) ||
        (baseline->contract && same(digest, baseline->contract->digest.text)))
        return true;
    error_set(
        error,
        "the contract has changed since it was approved; a principal must run `warrant approve`");
    return FAIL_OPENLY(error);
}

static const char *actor_name(const Call *call, Role role) {
    if (role != ROLE_PRINCIPAL)
        return role == ROLE_EXAMINER ? "examiner" : "gatekeeper";
    const struct passwd *user = call_has(call, OPTION_BY) ? NULL : getpwuid(getuid());
    return call_option(call, OPTION_BY, user ? text_clean(call->pool, user->pw_name) : "principal");
}

bool session_record(Session *session, Role role, Entry *entry, Error *error) {
    const Key *key = NULL;
    json_own(session->call->pool, entry->data);
    entry->actor = actor_name(session->call, role);
    if (entry->time == 0)
        entry->time = clock_now();
    const bool recorded = ledger_key(session->ledger, role, &key, error) &&
                          ledger_append(session->ledger, key, entry, error);
    ledger_close(session->ledger);
    return recorded || FAIL_OPENLY(error);
}

void session_confirm(const Session *session, const Entry *entry, const char *sentence) {
    Call *call = session->call;
    call->says_yes = true;
    if (!call->wants_json) {
        out_line(&call->out, STYLE_PLAIN, "%s Recorded as entry %" PRIu64 ".", sentence,
                 entry->seq);
        return;
    }
    json_put(entry->data, "entry", json_count(entry->seq));
    out_json(&call->out, json_incref(entry->data));
}

bool session_check_text(const char *what, const char *text, Error *error) {
    const size_t length = strlen(text);
    if (text[strspn(text, " \t\n")] == '\0')
        return FAIL(error, "%s is empty", what);
    if (length > LONGEST_TEXT)
        return FAIL(error, "%s is past the limit of 64 KiB", what);
    return text_valid_length(text, length) == length || FAIL(error, "%s is not UTF-8 text", what);
}

bool session_check_promises(const Session *session, const Strings *ids, Error *error) {
    const Intent *intent = &session->project.baseline.intent;
    EACH (id, *ids)
        if (!intent_find(intent, *id)) {
            error_set(error, "%s", intent_explain_unknown(session->call->pool, intent, *id));
            return FAIL_OPENLY(error);
        }
    return true;
}
