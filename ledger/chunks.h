/* Stored snapshots. A tar is kept as a list of compressed chunks, which are cut where its files'
 * paths say, so that snapshots that differ in one file share all the other chunks. */
#pragma once

#include "ledger/store.h"

typedef struct ChunkWriter ChunkWriter;

ChunkWriter *chunks_start(Pool *pool, Store *store);
/* Call before each member of the tar. */
MUST_CHECK bool chunks_next_file(ChunkWriter *writer, const char *path, Error *error);
MUST_CHECK bool chunks_add(ChunkWriter *writer, const void *bytes, size_t size, Error *error);
/* `snapshot` is the digest of all that was added. */
MUST_CHECK bool chunks_finish(ChunkWriter *writer, const Digest *snapshot, Error *error);

/* Fails, as damage, unless the store holds a tar with this digest. */
MUST_CHECK bool chunks_check(const Store *store, const Digest *snapshot, Error *error);
