/* A ledger's copy in a git repository, on a branch of its own.
 *
 * The branch has one file for each entry, a file with their count, and the objects. A snapshot
 * stays on the machine that took it, unless carried_snapshots.h says that it travels. Call
 * remote_fetch before the other functions, and hold the ledger's lock for all of them. */
#pragma once

#include "ledger/object_store.h"

#define REMOTE_BRANCH "warrant-ledger"

typedef struct {
    Pool *pool;
    const char *url;
    const char *clone; /* a bare repository in the ledger's folder */
    bool is_discreet;  /* withhold git's messages, which name the remote, from a builder */
    /* These three are as of the last fetch or push. */
    const char *tip; /* the branch's commit, or "" if there is no such branch */
    uint64_t count;  /* of entries */
    Digest last;     /* of the last entry's line */
} Remote;

MUST_CHECK bool remote_fetch(Remote *remote, Error *error);
/* Gives `sink` the entries after the first `held`, as the lines of a ledger. They are
 * not checked. */
MUST_CHECK bool remote_read(const Remote *remote, uint64_t held, Sink sink, Error *error);
/* Stores the objects and snapshots that have come since the last call, or with `all`, every one
 * that the store lacks. */
MUST_CHECK bool remote_take_objects(const Remote *remote, Store *store, bool all, Error *error);
/* Appends `lines` after the remote's last entry. If another writer was quicker, the error has
 * `lost_race`. */
MUST_CHECK bool remote_push(Remote *remote, const Store *store, const Digests *objects,
                            const Buf *lines, Error *error);
