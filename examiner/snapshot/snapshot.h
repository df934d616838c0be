/* A snapshot: the canonical tar of a workspace, named by its SHA-256.
 *
 * Each file is read once. The same bytes go to the hash and to every copy that was asked for, so
 * what the checks see is what was hashed, however the workspace changes meanwhile. */
#pragma once

#include "examiner/snapshot/listing.h"
#include "examiner/snapshot/unpack_cache.h"
#include "ledger/snapshot_chunks.h"
#include "policy/policy.h"

/* Where the snapshot's bytes go besides the hash. Each member may be left zero. */
typedef struct {
    Sink tar;
    Store *store;
    UnpackCache *unpack_cache;
    json_t *listing;
} SnapshotCopies;

typedef struct {
    Digest digest;
    const Tree *tree;
    uint64_t size; /* of the tar */
} Snapshot;

/* The files that a snapshot of the folder `workspace` would hold. */
MUST_CHECK bool snapshot_list(Pool *pool, const char *workspace, const Policy *policy,
                              const Tree **tree, Error *error);
MUST_CHECK bool snapshot_take(const Tree *tree, SnapshotCopies copies, Snapshot *snapshot,
                              Error *error);
