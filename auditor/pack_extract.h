/* Laying a pack out as a ledger's folder. A pack is anyone's: nothing is written but regular files
 * with the names that a pack may have, and no object that has not its name's digest. */
#pragma once

#include "base/digest.h"
#include "base/error.h"

typedef struct {
    const char *folder;
    Digests objects; /* sorted */
    Digests pinned;  /* sorted: the other snapshots, which are stored as a ledger stores them */
    Digest snapshot;
} Extracted;

/* The folder lies in `cache`, and goes with the pool. */
MUST_CHECK bool pack_extract(Pool *pool, const char *path, const char *cache, Extracted *extracted,
                             Error *error);
