#include "cli/shared/snapshot_rebuild.h"

#include "examiner/source/source.h"
#include "ledger/pins.h"
#include "ledger/snapshot_chunks.h"

#include <inttypes.h>

/* Stores the snapshot of a commit, which must have the digest `wanted`. `what` names the snapshot
 * in messages. */
static bool rebuild(const Session *session, Source source, const Digest *wanted, const char *what,
                    Error *error) {
    SCOPED_POOL(local);
    Store *store = &session->ledger->store;
    const Tree *tree = NULL;
    Snapshot snapshot;
    source.workspace = session->workspace;
    source.is_bare = call_has(session->call, OPTION_NO_SANDBOX);
    if (!source.workspace)
        return FAIL(error,
                    "%s is not stored on this machine; name a repository with its commit, "
                    "with --workspace",
                    what);

    if (!source_list(local, &session->project, source, &tree, error))
        return FAIL_WITHIN(error, "%s", what);
    if (!snapshot_take(tree, (SnapshotCopies){.store = store}, &snapshot, error))
        return false;
    if (!digest_equal(&snapshot.digest, wanted))
        return FAIL(error, "the commit %s does not give %s", source.rev, what);
    return store_commit(store, error);
}

static bool rebuild_own(const Session *session, const Entry *entry, Error *error) {
    SCOPED_POOL(local);
    const Source source = {.rev = json_string_value(json_object_get(entry->data, "commit")),
                           .into = json_string_value(json_object_get(entry->data, "into"))};
    const char *what = pool_printf(local, "the snapshot of entry %" PRIu64, entry->seq);
    Digest wanted;
    if (!json_get_digest(entry->data, "snapshot", &wanted))
        return true;
    if (!ledger_lacks_snapshot(session->ledger, &wanted))
        return true;
    if (!source.rev)
        return FAIL(error, "%s is stored on another machine; verify the same folder here", what);
    return rebuild(session, source, &wanted, what, error);
}

static bool rebuild_base(const Session *session, const Entry *entry, const json_t *held_to,
                         Error *error) {
    SCOPED_POOL(local);
    Pinning pinning;
    if (!pinning_read(held_to, &pinning))
        return true;
    /* A base without a commit is the snapshot of a pin or a warrant, which every machine has. */
    if (*pinning.commit == '\0')
        return true;
    if (chunks_has(&session->ledger->store, &pinning.base))
        return true;

    const Source source = {
        .rev = pinning.commit, .into = *pinning.into ? pinning.into : NULL, .may_be_new = true};
    return rebuild(session, source, &pinning.base,
                   pool_printf(local, "the base of entry %" PRIu64, entry->seq), error);
}

bool rebuild_snapshots(const Session *session, const Entry *entry, Error *error) {
    const json_t *results = json_object_get(entry->data, "results");
    if (!rebuild_own(session, entry, error))
        return false;
    for (size_t i = 0; i < json_array_size(results); i++)
        if (!rebuild_base(session, entry, json_object_get(json_array_get(results, i), "pinned"),
                          error))
            return false;
    return rebuild_base(session, entry, json_object_get(entry->data, "pinning"), error);
}
