/* Carries a tar, a chunk at a time, from the thread that reads the files to worker threads, so that
 * hashing overlaps with reading. Its memory does not grow with the tar.
 *
 * Call chunk_queue_start; then chunk_queue_next and chunk_queue_send for each chunk; then
 * chunk_queue_finish. */
#pragma once

#include "base/file_tree.h"

/* Where some of a file lies in a chunk. Every file has a piece, even if it has no bytes. */
typedef struct {
    const TreeFile *file;
    uint64_t offset; /* in the file */
    size_t at;       /* in the chunk */
    size_t size;
} Piece;

typedef struct {
    size_t place; /* among the tar's chunks */
    Buf bytes;
    VEC(Piece) pieces;
} Chunk;

typedef struct {
    bool (*work)(void *context, const Chunk *chunk, Error *error);
    void *context;
} ChunkWorker;

enum { CHUNK_QUEUE_MOST_WORKERS = 5 };

typedef struct ChunkQueue ChunkQueue;

/* Starts a thread for each worker. The first worker sees every chunk, in order. Each chunk also
 * goes to exactly one of the others, if there are any. */
MUST_CHECK bool chunk_queue_start(Pool *pool, const ChunkWorker *workers, size_t count,
                                  ChunkQueue **queue, Error *error);
/* Waits for an empty chunk to fill, whose lists must grow in its `bytes.pool`. Fails if a worker
 * has failed. */
MUST_CHECK bool chunk_queue_next(ChunkQueue *queue, Chunk **chunk, Error *error);
void chunk_queue_send(ChunkQueue *queue);
/* Waits for the workers to finish. If this is never called, the pool waits for them when it ends.
 */
MUST_CHECK bool chunk_queue_finish(ChunkQueue *queue, Error *error);
