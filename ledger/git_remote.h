/* A ledger's copy in a git repository, on a branch of its own: one file for each entry, and the
 * objects. Snapshots stay where they were taken, but for those of carried_snapshots.h. The ledger's
 * lock is held for all of these. */
#pragma once

#include "ledger/object_store.h"

#define REMOTE_BRANCH "warrant-ledger"

typedef struct {
    Pool *pool;
    const char *url;
    const char *clone; /* a bare repository in the ledger's folder */
    bool is_discreet;  /* git's words name it, and are not for a builder */
    /* As of the last fetch or push. */
    const char *tip; /* "" if there is no such branch */
    uint64_t count;
    Digest last; /* of that entry's line */
} Remote;

MUST_CHECK bool remote_fetch(Remote *remote, Error *error);
/* Its entries after the first `held`, as the lines of a ledger. Nothing of them is checked. */
MUST_CHECK bool remote_read(const Remote *remote, uint64_t held, Sink sink, Error *error);
/* Stores the objects and snapshots that have come since the last time; with `all`, any that is
 * missing. */
MUST_CHECK bool remote_take_objects(const Remote *remote, Store *store, bool all, Error *error);
/* `lines` follow its last entry. If another writer was quicker, the error has `lost_race`. */
MUST_CHECK bool remote_push(Remote *remote, const Store *store, const Digests *objects,
                            const Buf *lines, Error *error);
