#include "cli/shared/pinning.h"

#include "cli/shared/named_base.h"
#include "examiner/pinned/difference.h"
#include "examiner/source/archive.h"
#include "examiner/source/history.h"
#include "examiner/source/source.h"
#include "gatekeeper/fact_gathering.h"

/* A warrant further back than this is not found as an ancestor. */
enum { MOST_ANCESTORS = 10000 };

static bool trace_history(const Session *session, Lineage *lineage, Error *error) {
    Pool *pool = session->call->pool;
    const Tree *tree = session->tree;
    const bool is_bare = call_has(session->call, OPTION_NO_SANDBOX);
    /* The result of a merge has the ancestors of both sides. */
    const char *const tips[] = {tree->commit, tree->into};
    const size_t tip_count = tree->into ? 2 : 1;
    for (size_t i = 0; i < tip_count; i++) {
        Strings commits = {0};
        if (!history_list(pool, &session->project, session->workspace, tips[i], is_bare,
                          MOST_ANCESTORS, &commits, error))
            return FAIL_OPENLY(error);
        if (i == 0 && commits.count > 0)
            lineage->checkout.head = commits.items[0];
        EACH (commit, commits)
            (void)map_add(pool, &lineage->history, *commit);
    }
    return true;
}

static bool trace_target(Session *session, Lineage *lineage, Error *error) {
    NamedBase target;
    Snapshot snapshot;
    if (!named_base_list_target(session->call->pool, session, &target, error))
        return false;
    if (!target.name)
        return true;

    if (!snapshot_take(target.tree, (SnapshotCopies){0}, &snapshot, error))
        return false;
    session->target = target.tree;
    lineage->target = snapshot.digest;
    lineage->target_commit = target.tree->commit;
    lineage->is_target_id = target.is_id;
    return true;
}

static bool trace_lineage(Session *session, bool skips_pins, Error *error) {
    Pool *pool = session->call->pool;
    /* A lineage that was traced without regard to pins does not serve a caller that needs them. */
    const bool is_traced = session->lineage && (skips_pins || !session->lineage->skips_pins);
    if (is_traced)
        return true;

    Lineage *lineage = POOL_NEW(pool, Lineage);
    lineage->skips_pins = skips_pins;
    lineage->checkout.folder = change_name(pool, session->workspace);
    lineage->checkout.into = session->tree->into;
    lineage->checkout.is_committed = session->tree->commit != NULL;
    if (!trace_history(session, lineage, error))
        return false;
    if (!trace_target(session, lineage, error))
        return false;
    session->lineage = lineage;
    return true;
}

bool pinning_trace(Session *session, Error *error) {
    return trace_lineage(session, false, error);
}

bool pinning_trace_if_needed(Session *session, Error *error) {
    EACH (check, session->project.baseline.checks)
        if (check_is_pinned(check))
            return pinning_trace(session, error);
    /* The lineage also tells whether a change that delivered a pending promise has landed. */
    if (session->project.baseline.policy.pending.count == 0)
        return true;
    return trace_lineage(session, true, error);
}

void pinning_request(const Session *session, Request *request) {
    request->pinning = session->facts.pinning;
    if (request->pinning.pin > 0) {
        request->checkout = session->lineage->checkout;
        return;
    }
    EACH (check, session->project.baseline.checks)
        if (check->in_workspace)
            VEC_PUSH(session->call->pool, &request->in_workspace, check->label.id);
}

bool pinning_reference(Session *session, const Tree **tree, Error *error) {
    const Pins *pins = &session->facts.pins.accepted;
    *tree = NULL;
    if (pins->count == 0)
        return true;
    const Pin *latest = &pins->items[pins->count - 1];
    return archive_list_stored(session->call->pool, &session->ledger->store, &latest->snapshot,
                               session->project.cache.real, tree, error);
}

bool pinning_serve_bridge(Session *session, RunOptions *options, Error *error) {
    EACH (check, session->project.baseline.checks)
        if (check->isolation == ISOLATION_SPLIT && check_is_pinned(check))
            return pinning_reference(session, &options->reference, error);
    return true;
}

/* Whether the workspace's pinned files equal those of its commit. If that cannot be told the answer
 * is no, and the pin then counts as an ancestor only in its own folder. */
static bool has_committed_tests(const Session *session) {
    SCOPED_POOL(local);
    const Source source = {.workspace = session->workspace,
                           .rev = session->lineage->checkout.head,
                           .is_bare = call_has(session->call, OPTION_NO_SANDBOX)};
    const PinnedPatterns *patterns = pinned_compile(local, &session->project.baseline);
    const Tree *commit = NULL;
    PinnedChanges changes = {0};
    Error ignored;
    if (!source.rev)
        return false;
    if (!source_list(local, &session->project, source, &commit, &ignored))
        return false;
    if (!pinned_changes(local, patterns, commit, session->tree, &changes, &ignored))
        return false;
    return changes.count == 0;
}

bool pinning_take(Session *session, Pin *pin, Error *error) {
    const SnapshotCopies copies = {.store = &session->ledger->store};
    if (!pinning_trace(session, error))
        return false;
    if (!snapshot_take(session->tree, copies, &session->snapshot, error))
        return false;

    *pin = (Pin){.snapshot = session->snapshot.digest, .checkout = session->lineage->checkout};
    if (!pin->checkout.is_committed)
        pin->checkout.is_committed = has_committed_tests(session);
    return true;
}

bool pinning_record(Session *session, const Pin *pin, Entry *entry, Error *error) {
    *entry = (Entry){.type = ENTRY_PIN, .data = pin_json(pin)};
    json_put(entry->data, "note", json_string(call_option(session->call, OPTION_NOTE, "")));
    if (!session_record(session, ROLE_PRINCIPAL, entry, error))
        return false;
    if (!facts_add(session->call->pool, &session->facts, entry))
        return FAIL(error, "the pin is malformed");
    return true;
}

BaseOrigin pinning_origin(const Session *session) {
    return (BaseOrigin){.workspace = session->workspace, .target = session->target};
}
