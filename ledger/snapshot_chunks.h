/* Stored snapshots. A tar is kept as a list of compressed chunks, which snapshots share.
 *
 * To store one: chunks_start, chunks_put for each chunk, chunks_finish, then store_commit. */
#pragma once

#include "ledger/object_store.h"

enum { CHUNK_LARGEST = 4 * 1024 * 1024 };

typedef struct ChunkWriter ChunkWriter;
typedef struct Compressor Compressor;

ChunkWriter *chunks_start(Pool *pool, Store *store);
/* Each thread needs its own. */
Compressor *chunks_compressor(Pool *pool);
/* Stages the tar's chunk number `place`. Several threads may call this, in any order, so long as
 * nothing else uses the store meanwhile. */
MUST_CHECK bool chunks_put(ChunkWriter *writer, Compressor *compressor, size_t place,
                           const Buf *chunk, const Digest *digest, Error *error);
/* `snapshot` is the digest of the whole. */
MUST_CHECK bool chunks_finish(ChunkWriter *writer, const Digest *snapshot, Error *error);

/* These two stage a file that another store had, and check it as far as it can be alone. A chunk
 * goes under its own digest, whatever the other store called it. */
MUST_CHECK bool chunks_adopt_chunk(Store *store, const void *packed, size_t size, Error *error);
MUST_CHECK bool chunks_adopt_list(Store *store, const Digest *snapshot, const void *list,
                                  size_t size, Error *error);

/* Whether its list is sound and its chunks are there. They are not read. */
bool chunks_has(const Store *store, const Digest *snapshot);

MUST_CHECK bool chunks_list(Pool *pool, const Store *store, const Digest *snapshot, Digests *chunks,
                            Error *error);
/* Gives the tar to `sink`, which may be zero. Fails, as damage, unless it has this digest. */
MUST_CHECK bool chunks_read(const Store *store, const Digest *snapshot, Sink sink, Error *error);
