/* Unpacks a pack into the layout of a ledger's folder. A pack may come from anyone. So only regular
 * files with the names that a pack may have are written, and unpacking fails if an object does not
 * have the digest in its name. */
#pragma once

#include "base/digest.h"
#include "base/error.h"

typedef struct {
    const char *folder;
    Digests objects; /* sorted */
    Digests pinned;  /* sorted: the other snapshots, which are stored as a ledger stores them */
    Digest snapshot;
} ExtractedPack;

/* The folder is made in `cache`, and removed when the pool ends. */
MUST_CHECK bool pack_extract(Pool *pool, const char *path, const char *cache,
                             ExtractedPack *extracted, Error *error);
