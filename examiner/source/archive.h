/* A workspace that is an archive: a tar, plain or compressed with gzip or zstd, or a zip. */
#pragma once

#include "base/file_tree.h"
#include "ledger/snapshot_chunks.h"

#include <stdio.h>

/* Reads the archive at `path` in a confined process, and keeps its files' bytes under `cache`. */
MUST_CHECK bool archive_list(Pool *pool, const char *path, const char *cache, uint64_t most_bytes,
                             const Tree **tree, Error *error);
/* The second half of archive_list: builds the tree from the records that unarchiver.h defines. It
 * trusts nothing in them. */
MUST_CHECK bool archive_read(Pool *pool, FILE *records, const char *path, const char *cache,
                             uint64_t most_bytes, const Tree **tree, Error *error);
/* Like archive_list, for the tar of a snapshot in the store. */
MUST_CHECK bool archive_list_stored(Pool *pool, const Store *store, const Digest *snapshot,
                                    const char *cache, const Tree **tree, Error *error);
