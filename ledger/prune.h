/* Giving up stored snapshots that nothing relies on. Evidence is never removed. */
#pragma once

#include "ledger/ledger.h"
#include "ledger/snapshot_chunks.h"

typedef struct {
    Digests snapshots; /* stored, not relied on, and last heard of no later than a given
                          time */
    Digests others;    /* every other that the ledger says is stored */
} Pruning;

/* Opens the ledger for writing, once no run is staging a snapshot. */
MUST_CHECK bool prune_plan(Pool *pool, Ledger *ledger, int64_t before, Pruning *pruning,
                           Error *error);
json_t *prune_json(const Pruning *pruning);
/* Call once the entry is recorded, with the ledger still open. Counts the bytes freed. */
MUST_CHECK bool prune_files(const Store *store, const Pruning *pruning, uint64_t *freed,
                            Error *error);

/* Which snapshots the store should hold, by the entries seen so far. */
typedef struct {
    Digest snapshot;
    uint64_t seq;      /* of the entry that stored it; 0 once it is pruned */
    int64_t mentioned; /* last */
    bool is_relied_on; /* it was let through or pinned, or is the base of what was let through */
    bool is_carried;   /* a remote brings it to every machine */
} Holding;

typedef struct {
    VEC(Holding *) list;
    Map by_digest;
} Holdings;

void holdings_add(Pool *pool, Holdings *holdings, const Entry *entry);
