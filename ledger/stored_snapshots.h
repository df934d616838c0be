/* Which snapshots the store should hold, according to the ledger. Pruning uses this to choose what
 * to remove, and an audit to know what must be there.
 *
 * Start with a zeroed StoredSnapshots, and call stored_snapshots_follow for each entry in order. */
#pragma once

#include "base/map.h"
#include "ledger/entry.h"

typedef struct {
    Digest snapshot;
    uint64_t seq;      /* of the entry that stored it; 0 once it is pruned */
    int64_t mentioned; /* the time of the last entry that names it */
    bool is_relied_on; /* it was let through or pinned, or is the base of what was let through */
    bool is_carried;   /* a remote brings it to every machine */
} StoredSnapshot;

typedef struct {
    VEC(StoredSnapshot *) list;
    Map by_digest;
} StoredSnapshots;

void stored_snapshots_follow(Pool *pool, StoredSnapshots *snapshots, const Entry *entry);
