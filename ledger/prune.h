/* Removing the stored snapshots that nothing relies on. Evidence is never removed.
 *
 * Call prune_plan, record prune_json in an entry, then call prune_files. The entry comes first so
 * that an audit never finds a snapshot missing without an entry that explains it. */
#pragma once

#include "ledger/ledger.h"
#include "ledger/snapshot_chunks.h"

typedef struct {
    Digests snapshots; /* to remove: not relied on, and not mentioned after the given time */
    Digests others;    /* to keep: every other snapshot that the ledger says is stored */
} Pruning;

/* Opens the ledger for writing, once no run is staging a snapshot. */
MUST_CHECK bool prune_plan(Pool *pool, Ledger *ledger, int64_t before, Pruning *pruning,
                           Error *error);
json_t *prune_json(const Pruning *pruning);
/* Call once the entry is recorded, with the ledger still open. Counts the bytes freed. */
MUST_CHECK bool prune_files(const Store *store, const Pruning *pruning, uint64_t *freed,
                            Error *error);
