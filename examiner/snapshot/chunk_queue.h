/* Carries a tar, a chunk at a time, from the thread that reads the files to threads that work on
 * it, so that the hash never waits for the disk. Its memory does not grow with the tar.
 *
 * chunk_queue_start; chunk_queue_next and chunk_queue_send for each chunk; chunk_queue_finish. */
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

enum { CHUNK_QUEUE_MOST_HANDS = 5 };

typedef struct ChunkQueue ChunkQueue;

/* Each hand gets a thread. The first sees every chunk, in order; the others, if any, share the
 * chunks out among themselves. */
MUST_CHECK bool chunk_queue_start(Pool *pool, const ChunkWorker *hands, size_t count,
                                  ChunkQueue **chunk_queue, Error *error);
/* An empty chunk to fill; its lists grow in its `bytes.pool`. Fails if a hand has. */
MUST_CHECK bool chunk_queue_next(ChunkQueue *chunk_queue, Chunk **chunk, Error *error);
void chunk_queue_send(ChunkQueue *chunk_queue);
/* Waits for the hands. The pool does so too, if this is never reached. */
MUST_CHECK bool chunk_queue_finish(ChunkQueue *chunk_queue, Error *error);
