#include "cli/shared/pinning.h"

#include "examiner/pinned/difference.h"
#include "examiner/source/archive.h"
#include "examiner/source/source.h"
#include "gatekeeper/fact_gathering.h"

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
