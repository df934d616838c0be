#include "cli/shared/session.h"

#include "auditor/ledger_audit.h"
#include "base/clock.h"
#include "base/path.h"
#include "cli/shared/pinning_trace.h"
#include "examiner/source/source.h"
#include "gatekeeper/check_standing.h"
#include "gatekeeper/gate.h"
#include "ledger/check_output.h"
#include "ledger/unrecorded_failures.h"
#include "policy/project_load.h"
#include "policy/separation.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_TEXT = 64 * 1024 };

/* `given` is the real path of --workspace, or NULL. */
static bool check_separation(const Project *project, const char *given, Error *error) {
    /* The builder can still write in the policy's workspace while another one is examined. */
    if (project->workspace.real && !separation_check(project, project->workspace.real, error))
        return false;
    if (!given)
        return true;
    return separation_check(project, given, error);
}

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
    const char *default_change = place.real ? place.real : "-";
    session->change =
        change_name(session->call->pool, call_option(session->call, OPTION_CHANGE, default_change));

    if (check_separation(project, given ? place.real : NULL, error))
        return true;
    /* The full error names paths of the control side, which a builder must not learn. */
    if (session->call->is_for_builder)
        error_set(error, "the workspace and the control side overlap; ask a principal");
    return FAIL_OPENLY(error);
}

/* The values of these options go into the ledger. */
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
    return (Keyring){.home = session->project.home.real,
                     .chosen = call_option(session->call, OPTION_KEY, NULL),
                     .machine_file = session->project.machine_key.real};
}

/* A command that only shows the ledger reads this machine's copy. One that a principal signs with,
 * or that has a dry run, fetches from the remote first. `log --accept` is the exception. */
static bool needs_fresh_ledger(const Command *command) {
    const bool acts_on_ledger = command->options & (WITH(KEY) | WITH(DRY_RUN));
    const bool can_accept = command->options & WITH(ACCEPT);
    return acts_on_ledger && !can_accept;
}

static const char *remote_address(Pool *pool, const Project *project) {
    if (!project->remote.real)
        return project->baseline.policy.remote;
    /* Given the folder NAME, git would also try NAME.git, which builders may be able to write.
     * Given "NAME/.", it does not. */
    return path_join(pool, project->remote.real, ".");
}

static bool find_ledger(Session *session, Error *error) {
    const Project *project = &session->project;
    Pool *pool = session->call->pool;
    Ledger *ledger = ledger_new(pool, project->ledger.real, project->ledger.named, NULL);
    session->ledger = ledger;
    ledger->keyring = session_keyring(session);
    ledger->must_be_fresh = needs_fresh_ledger(session->call->command);
    ledger_set_remote(ledger, remote_address(pool, project));
    if (ledger->remote)
        ledger->remote->is_discreet = session->call->is_for_builder;
    if (ledger->keyring.chosen && !is_identifier(ledger->keyring.chosen))
        return FAIL(error, "--key takes a key's name; `warrant key list` shows them");

    const Key *trusted = NULL;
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
    if (!check_recorded_options(call, error))
        return FAIL_OPENLY(error);
    if (!project_find(call->pool, &root, error))
        return FAIL_OPENLY(error);
    if (!root) {
        error_set(error, "there is no " POLICY_FILE " in this folder or above it");
        error_set_advice(error, "Name the project with -C DIR, or start one with `warrant init`.");
        return FAIL_OPENLY(error);
    }

    if (!project_open(call->pool, root, project, error))
        return false;
    if (!separation_check_layout(project, error))
        return false;
    if (!find_workspace(session, error))
        return false;
    if (!find_ledger(session, error))
        return false;

    if (depth == LOAD_POLICY)
        return true;
    if (depth == LOAD_INTENT)
        return project_load_intent(call->pool, project, error);
    return project_load(call->pool, project, error);
}

bool session_open_or_none(Call *call, Session *session, Error *error) {
    const char *root = NULL;
    if (!project_find(call->pool, &root, error))
        return false;
    if (root)
        return session_open(call, LOAD_POLICY, session, error);
    *session = (Session){.call = call};
    if (!project_open_none(call->pool, &session->project, error))
        return false;
    return path_resolve(call->pool, call_option(call, OPTION_WORKSPACE, "."), &session->workspace,
                        error);
}

bool session_find_check(const Session *session, const char *id, const Check **check, Error *error) {
    *check = checks_find(&session->project.baseline.checks, id);
    if (!*check)
        return FAIL(error, "there is no check %s; `warrant check` shows them", id);
    return true;
}

/* Unsandboxed, the builder's code could print the hidden checks in a visible one's output. */
static bool check_may_skip_sandbox(const Session *session, Error *error) {
    if (!session->call->is_for_builder)
        return true;
    EACH (gate, session->project.baseline.policy.gates)
        if (gate->min_isolation != ISOLATION_NONE) {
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
    if (source.is_bare && !check_may_skip_sandbox(session, error))
        return false;
    if (!session->workspace) {
        error_set(error, "no workspace is named");
        error_set_advice(error,
                         "Give --workspace DIR, or set project.workspace in " POLICY_FILE ".");
        return FAIL_OPENLY(error);
    }
    return source_list(call->pool, &session->project, source, &session->tree, error);
}

bool session_snapshot(Session *session, Error *error) {
    if (session->project.baseline.policy.risk.count > 0)
        session->listing = json_own(session->call->pool, json_build("{}"));
    if (!session_list(session, error))
        return false;
    if (!pinning_trace_if_needed(session, error))
        return false;
    return snapshot_take(session->tree, (SnapshotCopies){.listing = session->listing},
                         &session->snapshot, error);
}

bool session_read(Session *session, LedgerMode mode, Error *error) {
    const Digest *snapshot = session->snapshot.tree ? &session->snapshot.digest : NULL;
    const FactScope scope = {.snapshot = snapshot,
                             .change = session->change,
                             .lineage = session->lineage,
                             .wants_questions = session->wants_questions,
                             .skips_costly_facts = session->skips_costly_facts,
                             .is_during_run = call_has(session->call, OPTION_RUN)};
    /* No snapshot may be judged while a failure that this machine has found is off the record. */
    if (snapshot && !unrecorded_flush(session->ledger, error))
        return FAIL_OPENLY(error);
    return facts_read_scope(session->call->pool, session->ledger, mode, scope, &session->facts,
                            error);
}

static bool check_may_examine(Ledger *ledger, Error *error) {
    /* An empty ledger gets its keys with its first entry. */
    if (ledger->state.count == 0)
        return true;
    const Key *key = NULL;
    return ledger_key(ledger, ROLE_EXAMINER, &key, error);
}

bool session_prepare_to_examine(Session *session, Error *error) {
    bool is_usable = session_read(session, LEDGER_WRITE, error);
    if (is_usable)
        is_usable = check_may_examine(session->ledger, error);
    ledger_close(session->ledger);
    return is_usable;
}

bool session_unlock(Session *session, Error *error) {
    Ledger *ledger = session->ledger;
    const Key *key = NULL;
    if (!keyring_any_locked(&ledger->keyring))
        return true;

    /* The ledger tells which key is the principal's. It is closed again before she is asked. */
    const LedgerMode mode = call_has(session->call, OPTION_ACCEPT) ? LEDGER_ACCEPT : LEDGER_READ;
    const bool is_open = ledger_open(ledger, mode, (LedgerVisitor){0}, error);
    ledger_close(ledger);
    if (!is_open)
        return false;
    return ledger_key(ledger, ROLE_PRINCIPAL, &key, error);
}

bool session_read_as_principal(Session *session, Error *error) {
    if (!session_unlock(session, error))
        return false;
    return session_read(session, LEDGER_WRITE, error);
}

/* Always fails. For a builder it replaces the error, which may name a hidden check. */
static bool conceal_damage(const Session *session, uint64_t seq, Error *error) {
    if (!session->call->is_for_builder)
        return false;
    error_set(error, "what entry %" PRIu64 " of the ledger relies on is missing or altered", seq);
    error_set_advice(error, "A principal learns the way out from `warrant log --verify`.");
    return FAIL_OPENLY(error);
}

static bool check_finding(const Session *session, const Finding *finding, const char **words,
                          Error *error) {
    Digest output;
    if (!evidence_check_with_output(session->ledger, finding, &session->facts.snapshot, &output,
                                    error))
        return conceal_damage(session, finding->seq, error);
    if (!words)
        return true;

    SCOPED_POOL(local);
    Buf bytes;
    if (!output_get(local, &session->ledger->store, &output, &bytes, error))
        return conceal_damage(session, finding->seq, error);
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
        const bool wants_words = words && finding != standing.pass;
        if (finding && !check_finding(session, finding, wants_words ? &words[i] : NULL, error))
            return false;

        const bool has_later_pass =
            standing.state == CHECK_PASSED && standing.latest_pass != standing.pass;
        if (has_later_pass && !check_finding(session, standing.latest_pass, NULL, error))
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
    if (role == ROLE_EXAMINER)
        return "examiner";
    if (role != ROLE_PRINCIPAL)
        return "gatekeeper";
    if (call_has(call, OPTION_BY))
        return call_option(call, OPTION_BY, NULL);
    const struct passwd *user = getpwuid(getuid());
    return user ? text_clean(call->pool, user->pw_name) : "principal";
}

bool session_record(Session *session, Role role, Entry *entry, Error *error) {
    json_own(session->call->pool, entry->data);
    entry->actor = actor_name(session->call, role);
    if (entry->time == 0)
        entry->time = clock_now();

    const Key *key = NULL;
    bool is_recorded = ledger_key(session->ledger, role, &key, error);
    if (is_recorded)
        is_recorded = ledger_append(session->ledger, key, entry, error);
    ledger_close(session->ledger);
    if (!is_recorded)
        return FAIL_OPENLY(error);
    return true;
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
    if (text_valid_length(text, length) != length)
        return FAIL(error, "%s is not UTF-8 text", what);
    return true;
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
