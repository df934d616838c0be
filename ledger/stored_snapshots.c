#include "ledger/stored_snapshots.h"

#include "ledger/carried_snapshots.h"

static StoredSnapshot *find_or_add(Pool *pool, StoredSnapshots *snapshots, const Digest *snapshot) {
    StoredSnapshot *stored = map_get(&snapshots->by_digest, snapshot->text);
    if (!stored) {
        stored = POOL_NEW(pool, StoredSnapshot);
        stored->snapshot = *snapshot;
        map_put(pool, &snapshots->by_digest, stored->snapshot.text, stored);
        VEC_PUSH(pool, &snapshots->list, stored);
    }
    return stored;
}

/* Marks a snapshot as one that must never be pruned. */
static StoredSnapshot *mark_relied_on(Pool *pool, StoredSnapshots *snapshots,
                                      const Digest *snapshot, const Entry *entry) {
    StoredSnapshot *stored = find_or_add(pool, snapshots, snapshot);
    stored->is_relied_on = true;
    if (stored->seq == 0)
        stored->seq = entry->seq;
    return stored;
}

static void follow_prune(StoredSnapshots *snapshots, const Entry *entry) {
    const json_t *pruned = json_object_get(entry->data, "snapshots");
    for (size_t i = 0; i < json_array_size(pruned); i++) {
        const char *text = json_string_value(json_array_get(pruned, i));
        StoredSnapshot *stored = text ? map_get(&snapshots->by_digest, text) : NULL;
        /* No `prune` entry can excuse the loss of a snapshot that a warrant relies on. */
        if (stored && !stored->is_relied_on)
            stored->seq = 0;
    }
}

void stored_snapshots_follow(Pool *pool, StoredSnapshots *snapshots, const Entry *entry) {
    SCOPED_POOL(local);
    Digests carried = {0};
    Digest snapshot;

    if (entry->type == ENTRY_PRUNE)
        follow_prune(snapshots, entry);
    if (!json_get_digest(entry->data, "snapshot", &snapshot))
        return;
    StoredSnapshot *stored = find_or_add(pool, snapshots, &snapshot);
    stored->mentioned = entry->time;
    if (stored->seq == 0 && entry->type == ENTRY_VERIFY)
        stored->seq = entry->seq;
    carried_snapshots(local, entry, &carried);
    EACH (digest, carried)
        mark_relied_on(pool, snapshots, digest, entry)->is_carried = true;
    if (entry->type != ENTRY_WARRANT && entry->type != ENTRY_OVERRIDDEN)
        return;
    (void)mark_relied_on(pool, snapshots, &snapshot, entry);
    if (json_get_digest(json_object_get(entry->data, "pinning"), "base", &snapshot))
        (void)mark_relied_on(pool, snapshots, &snapshot, entry);
}
