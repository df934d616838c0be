/* A workspace that is an archive: a tar, plain or compressed with gzip or zstd, or a zip. */
#pragma once

#include "base/tree.h"
#include "ledger/chunks.h"

MUST_CHECK bool packed_list(Pool *pool, const char *path, const char *cache, uint64_t most_bytes,
                            const Tree **tree, Error *error);
/* Likewise of a stored snapshot. */
MUST_CHECK bool packed_list_stored(Pool *pool, const Store *store, const Digest *snapshot,
                                   const char *cache, const Tree **tree, Error *error);
