#include "examiner/snapshot/snapshot.h"

#include "base/threads.h"
#include "examiner/snapshot/tar.h"

/* The tar is cut into chunks at files chosen by their paths, not at fixed offsets, so that an edit
 * changes only the chunk that holds it. A large file gets chunks of its own. No reader of stored
 * chunks depends on these numbers. */
enum { FULL_CHUNK = 1024 * 1024, LARGE_FILE = 256 * 1024, FILES_PER_CUT = 64 };

/* The worker that sees the whole tar, in order. */
typedef struct {
    Hasher *hasher;
    Sink tar;
    uint64_t size;
} TarHasher;

/* A worker that copies chunks to the store and the unpack cache. It runs in its own thread, so it
 * has its own pool. */
typedef struct {
    Pool pool;
    ChunkWriter *writer;
    Compressor *compressor;
    UnpackCache *unpack_cache;
    Unpacker *unpacker;
} Copier;

typedef struct {
    const Tree *tree;
    ChunkQueue *queue;
    Chunk *chunk;
    json_t *listing; /* or NULL */
    Hasher *hasher;  /* of one file's content, for the listing */
} TreeReader;

static bool hash_chunk(void *context, const Chunk *chunk, Error *error) {
    TarHasher *tar_hasher = context;
    hasher_add(tar_hasher->hasher, chunk->bytes.data, chunk->bytes.size);
    tar_hasher->size += chunk->bytes.size;
    if (!tar_hasher->tar.write)
        return true;
    return tar_hasher->tar.write(tar_hasher->tar.context, chunk->bytes.data, chunk->bytes.size,
                                 error);
}

static bool copy_chunk(void *context, const Chunk *chunk, Error *error) {
    const Copier *copier = context;
    const Digest digest = digest_of(chunk->bytes.data, chunk->bytes.size);
    if (copier->writer && !chunks_put(copier->writer, copier->compressor, chunk->place,
                                      &chunk->bytes, &digest, error))
        return false;
    if (!copier->unpack_cache)
        return true;
    return unpack_cache_update(copier->unpack_cache, copier->unpacker, chunk, &digest, error);
}

static bool start_new_chunk(TreeReader *reader, Error *error) {
    if (reader->chunk->bytes.size == 0)
        return true;
    chunk_queue_send(reader->queue);
    return chunk_queue_next(reader->queue, &reader->chunk, error);
}

/* Reads the file from `offset` into the current chunk, up to FULL_CHUNK bytes. */
static bool add_piece(TreeReader *reader, const TreeFile *file, int fd, uint64_t offset,
                      Error *error) {
    Buf *bytes = &reader->chunk->bytes;
    const uint64_t left = file->size - offset;
    const Piece piece = {.file = file,
                         .offset = offset,
                         .at = bytes->size,
                         .size = left < FULL_CHUNK ? left : FULL_CHUNK};
    if (!tree_read_part(reader->tree, file, fd, offset, buf_reserve(bytes, piece.size), piece.size,
                        error))
        return false;

    buf_set_size(bytes, piece.at + piece.size);
    VEC_PUSH(bytes->pool, &reader->chunk->pieces, piece);
    if (reader->listing)
        hasher_add(reader->hasher, bytes->data + piece.at, piece.size);
    return true;
}

static bool add_file(TreeReader *reader, const TreeFile *file, Error *error) {
    SCOPED_FD int fd = -1;
    const bool is_large = file->size >= LARGE_FILE;
    const bool starts_chunk = is_large || map_hash(file->path) % FILES_PER_CUT == 0 ||
                              reader->chunk->bytes.size >= FULL_CHUNK;
    if (starts_chunk && !start_new_chunk(reader, error))
        return false;
    if (!tree_open_file(reader->tree, file, &fd, error))
        return false;

    tar_add_header(&reader->chunk->bytes, file);
    /* Even an empty file or a link gets one piece, from which the unpack cache creates it. */
    for (uint64_t offset = 0; offset == 0 || offset < file->size; offset += FULL_CHUNK) {
        if (offset > 0 && !start_new_chunk(reader, error))
            return false;
        if (!add_piece(reader, file, fd, offset, error))
            return false;
    }
    if (reader->listing) {
        const Digest content = hasher_finish(reader->hasher);
        listing_add(reader->listing, file, &content);
    }
    tar_add_padding(&reader->chunk->bytes, file->size);

    if (is_large)
        return start_new_chunk(reader, error);
    return true;
}

static bool read_tree(const Tree *tree, json_t *listing, const ChunkWorker *workers, size_t count,
                      Error *error) {
    SCOPED_POOL(local);
    TreeReader reader = {.tree = tree, .listing = listing, .hasher = hasher_new(local)};
    if (!chunk_queue_start(local, workers, count, &reader.queue, error))
        return false;
    if (!chunk_queue_next(reader.queue, &reader.chunk, error))
        return false;

    EACH (file, tree->files)
        if (!add_file(&reader, file, error))
            return false;
    tar_add_end(&reader.chunk->bytes);
    chunk_queue_send(reader.queue);
    return chunk_queue_finish(reader.queue, error);
}

static void release_copier(void *copier) {
    pool_release(&((Copier *)copier)->pool);
}

static bool make_copier(Pool *pool, ChunkWriter *writer, UnpackCache *unpack_cache,
                        ChunkWorker *worker, Error *error) {
    Copier *copier = POOL_NEW(pool, Copier);
    pool_defer(pool, release_copier, copier);
    copier->writer = writer;
    copier->compressor = chunks_compressor(&copier->pool);
    copier->unpack_cache = unpack_cache;
    if (unpack_cache &&
        !unpack_cache_unpacker(&copier->pool, unpack_cache, &copier->unpacker, error))
        return false;
    *worker = (ChunkWorker){.work = copy_chunk, .context = copier};
    return true;
}

static bool hash_and_copy(const Tree *tree, SnapshotCopies copies, Snapshot *snapshot,
                          Error *error) {
    SCOPED_POOL(local);
    TarHasher tar_hasher = {.hasher = hasher_new(local), .tar = copies.tar};
    ChunkWriter *writer = copies.store ? chunks_start(local, copies.store) : NULL;
    if (copies.unpack_cache && !unpack_cache_prepare(copies.unpack_cache, tree, error))
        return false;

    /* One worker hashes. If there is anything to copy, each processor gets a copier as well. */
    ChunkWorker workers[CHUNK_QUEUE_MOST_WORKERS] = {{.work = hash_chunk, .context = &tar_hasher}};
    const bool needs_copiers = writer || copies.unpack_cache;
    size_t count = 1;
    for (; needs_copiers && count <= processor_count() && count < LENGTH(workers); count++)
        if (!make_copier(local, writer, copies.unpack_cache, &workers[count], error))
            return false;
    if (!read_tree(tree, copies.listing, workers, count, error))
        return false;

    *snapshot = (Snapshot){
        .digest = hasher_finish(tar_hasher.hasher), .tree = tree, .size = tar_hasher.size};
    if (writer && !chunks_finish(writer, &snapshot->digest, error))
        return false;
    if (copies.unpack_cache)
        return unpack_cache_finish(copies.unpack_cache, error);
    return true;
}

bool snapshot_take(const Tree *tree, SnapshotCopies copies, Snapshot *snapshot, Error *error) {
    if (!hash_and_copy(tree, copies, snapshot, error))
        return FAIL_OPENLY(error);
    return true;
}
