/* A workspace that is an archive: a tar, plain or compressed with gzip or zstd, or a zip. */
#pragma once

#include "base/file_tree.h"
#include "ledger/snapshot_chunks.h"

#include <stdio.h>

MUST_CHECK bool archive_list(Pool *pool, const char *path, const char *cache, uint64_t most_bytes,
                             const Tree **tree, Error *error);
/* Its second half: from the records of unarchiver.h, which may be any bytes at all. */
MUST_CHECK bool archive_read(Pool *pool, FILE *records, const char *path, const char *cache,
                             uint64_t most_bytes, const Tree **tree, Error *error);
/* Like archive_list, of a stored snapshot. */
MUST_CHECK bool archive_list_stored(Pool *pool, const Store *store, const Digest *snapshot,
                                    const char *cache, const Tree **tree, Error *error);
