/* What this machine remembers of a ledger, outside it. A chain cannot show by itself that its end
 * was cut off, that it was replaced whole, or that a copy of it has gone further.
 *
 * Each head is kept twice. Under the ledger's identity it binds every copy, wherever that lies.
 * Under the folder's path it shows that the ledger there was deleted, or replaced by another. */
#pragma once

#include "base/json.h"

typedef struct {
    uint64_t count; /* 0 if nothing is remembered */
    Digest first;
    Digest head;
} ChainHead;

/* A head, and the folder in which it was written. */
typedef struct {
    ChainHead memory;
    const char *folder;
} LedgerCopy;

typedef VEC(LedgerCopy) LedgerCopies;

/* The head that was last written in `folder`, of whichever ledger. */
MUST_CHECK bool known_head_recall(const char *home, const char *folder, ChainHead *memory,
                                  Error *error);
/* The head that was last written of this ledger, in whichever folder. */
MUST_CHECK bool known_head_of_identity(Pool *pool, const char *home, const Digest *identity,
                                       LedgerCopy *copy, Error *error);
/* All that is kept under paths. A damaged file is left to the ledger at its own path. */
MUST_CHECK bool known_head_of_all_paths(Pool *pool, const char *home, LedgerCopies *copies,
                                        Error *error);

/* `folders` are the ledger's paths, the real one first. */
MUST_CHECK bool known_head_keep(const char *home, const Digest *identity, const Strings *folders,
                                const ChainHead *memory, Error *error);
/* The file that writers of any copy of the ledger lock. Its folder is made. */
MUST_CHECK bool known_head_lock_path(Pool *pool, const char *home, const Digest *identity,
                                     const char **path, Error *error);
json_t *known_head_json(const ChainHead *memory);
/* For a principal who starts a new project in `folder`. The head that was written there still binds
 * the copies of its own ledger. */
MUST_CHECK bool known_head_free_path(const char *home, const char *folder, Error *error);
