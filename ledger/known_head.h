/* What this machine remembers of a ledger, outside it. A chain cannot show by itself that its end
 * was cut off, that it was replaced whole, or that a copy of it has gone further.
 *
 * Each head is kept twice. The file named after the ledger's identity binds every copy of the
 * ledger, wherever it is. The file named after the folder's path shows that the ledger in that
 * folder was deleted, or replaced by another. */
#pragma once

#include "base/json.h"

/* The two ends of a chain of entries, and its length. */
typedef struct {
    uint64_t count; /* 0 if there are no entries, or nothing is remembered */
    Digest first;   /* of entry 1 */
    Digest head;    /* of the last entry */
} ChainHead;

/* A head, and the folder in which it was written. */
typedef struct {
    ChainHead chain;
    const char *folder;
} LedgerCopy;

typedef VEC(LedgerCopy) LedgerCopies;

/* The head that was last written in `folder`, of whichever ledger. */
MUST_CHECK bool known_head_recall(const char *home, const char *folder, ChainHead *chain,
                                  Error *error);
/* The head that was last written of this ledger, in whichever folder. */
MUST_CHECK bool known_head_of_identity(Pool *pool, const char *home, const Digest *identity,
                                       LedgerCopy *copy, Error *error);
/* All heads that are kept by path. A damaged file is skipped: opening its own ledger reports it. */
MUST_CHECK bool known_head_of_all_paths(Pool *pool, const char *home, LedgerCopies *copies,
                                        Error *error);

/* `folders` are the ledger's paths, the real one first. */
MUST_CHECK bool known_head_keep(const char *home, const Digest *identity, const Strings *folders,
                                const ChainHead *chain, Error *error);
/* The file that the writers of all copies of a ledger lock. This makes its folder. */
MUST_CHECK bool known_head_lock_path(Pool *pool, const char *home, const Digest *identity,
                                     const char **path, Error *error);
json_t *known_head_json(const ChainHead *chain);
/* Forgets which ledger was in `folder`, for a principal who starts a new project there. The head
 * that was written there still binds the copies of its own ledger. */
MUST_CHECK bool known_head_free_path(const char *home, const char *folder, Error *error);
