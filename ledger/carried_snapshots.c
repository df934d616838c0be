#include "ledger/carried_snapshots.h"

#include <string.h>

static void add_named(Pool *pool, const json_t *data, const char *key, Digests *snapshots) {
    Digest snapshot;
    if (json_get_digest(data, key, &snapshot))
        VEC_PUSH(pool, snapshots, snapshot);
}

void carried_snapshots(Pool *pool, const Entry *entry, Digests *snapshots) {
    const json_t *pinning = json_object_get(entry->data, "pinning");
    const bool is_base =
        entry->type == ENTRY_WARRANT && json_is_true(json_object_get(pinning, "is_base"));
    if (entry->type == ENTRY_PIN || (is_base && !json_object_get(entry->data, "commit")))
        add_named(pool, entry->data, "snapshot", snapshots);
    if (entry->type == ENTRY_PIN)
        add_named(pool, entry->data, "proven", snapshots);
}

bool carried_by_lines(Pool *pool, const Buf *lines, Digests *snapshots, Error *error) {
    const char *start = lines->data;
    for (const char *end = strchr(start, '\n'); end; end = strchr(start, '\n')) {
        SCOPED_POOL(local);
        Line line;
        Entry entry;
        if (!entry_skim(start, (size_t)(end - start), &line, error))
            return false;
        start = end + 1;
        if (line.type != ENTRY_PIN && line.type != ENTRY_WARRANT)
            continue;
        if (!entry_parse(local, &line, &entry, error))
            return false;
        carried_snapshots(pool, &entry, snapshots);
    }
    return true;
}
