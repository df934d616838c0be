#include "examiner/snapshot/snapshot.h"

#include "base/threads.h"
#include "examiner/snapshot/tar.h"

/* Where the tar is cut depends on paths, not on what came before, so that an edit changes only the
 * chunk that holds it. A large file has chunks of its own. No reader depends on these. */
enum { FULL_CHUNK = 1024 * 1024, LARGE_FILE = 256 * 1024, FILES_PER_CUT = 64 };

/* The hand that sees the whole tar in order. */
typedef struct {
    Hasher *hasher;
    Sink tar;
    uint64_t size;
} Whole;

/* A hand that copies chunks. It has a pool of its own, as it has a thread. */
typedef struct {
    Pool pool;
    ChunkWriter *writer;
    Compressor *compressor;
    UnpackCache *unpack_cache;
    Unpacker *unpacker;
} Copier;

typedef struct {
    const Tree *tree;
    ChunkQueue *chunk_queue;
    Chunk *chunk;
    json_t *listing; /* or NULL */
    Hasher *hasher;
} Reader;

static bool hash_chunk(void *context, const Chunk *chunk, Error *error) {
    Whole *whole = context;
    hasher_add(whole->hasher, chunk->bytes.data, chunk->bytes.size);
    whole->size += chunk->bytes.size;
    return !whole->tar.write ||
           whole->tar.write(whole->tar.context, chunk->bytes.data, chunk->bytes.size, error);
}

static bool copy_chunk(void *context, const Chunk *chunk, Error *error) {
    const Copier *copier = context;
    const Digest digest = digest_of(chunk->bytes.data, chunk->bytes.size);
    return (!copier->writer || chunks_put(copier->writer, copier->compressor, chunk->place,
                                          &chunk->bytes, &digest, error)) &&
           (!copier->unpack_cache ||
            unpack_cache_update(copier->unpack_cache, copier->unpacker, chunk, &digest, error));
}

static bool cut(Reader *reader, Error *error) {
    if (reader->chunk->bytes.size == 0)
        return true;
    chunk_queue_send(reader->chunk_queue);
    return chunk_queue_next(reader->chunk_queue, &reader->chunk, error);
}

static bool add_file(Reader *reader, const TreeFile *file, Error *error) {
    SCOPED_FD int fd = -1;
    const bool is_large = file->size >= LARGE_FILE;
    const bool starts_chunk = is_large || map_hash(file->path) % FILES_PER_CUT == 0 ||
                              reader->chunk->bytes.size >= FULL_CHUNK;
    if ((starts_chunk && !cut(reader, error)) || !tree_open_file(reader->tree, file, &fd, error))
        return false;
    tar_add_header(&reader->chunk->bytes, file);
    for (uint64_t offset = 0; offset == 0 || offset < file->size; offset += FULL_CHUNK) {
        if (offset > 0 && !cut(reader, error))
            return false;
        Buf *bytes = &reader->chunk->bytes;
        const uint64_t left = file->size - offset;
        const Piece piece = {file, offset, bytes->size, left < FULL_CHUNK ? left : FULL_CHUNK};
        if (!tree_read_part(reader->tree, file, fd, offset, buf_reserve(bytes, piece.size),
                            piece.size, error))
            return false;
        buf_set_size(bytes, piece.at + piece.size);
        VEC_PUSH(bytes->pool, &reader->chunk->pieces, piece);
        if (reader->listing)
            hasher_add(reader->hasher, bytes->data + piece.at, piece.size);
    }
    if (reader->listing) {
        const Digest content = hasher_finish(reader->hasher);
        listing_add(reader->listing, file, &content);
    }
    tar_add_padding(&reader->chunk->bytes, file->size);
    return !is_large || cut(reader, error);
}

static bool read_all(const Tree *tree, json_t *listing, const ChunkWorker *hands, size_t count,
                     Error *error) {
    SCOPED_POOL(local);
    Reader reader = {.tree = tree, .listing = listing, .hasher = hasher_new(local)};
    if (!chunk_queue_start(local, hands, count, &reader.chunk_queue, error) ||
        !chunk_queue_next(reader.chunk_queue, &reader.chunk, error))
        return false;
    EACH (file, tree->files)
        if (!add_file(&reader, file, error))
            return false;
    tar_add_end(&reader.chunk->bytes);
    chunk_queue_send(reader.chunk_queue);
    return chunk_queue_finish(reader.chunk_queue, error);
}

static void release_copier(void *copier) {
    pool_release(&((Copier *)copier)->pool);
}

static bool take(const Tree *tree, SnapshotCopies copies, Snapshot *snapshot, Error *error) {
    SCOPED_POOL(local);
    Whole whole = {hasher_new(local), copies.tar, 0};
    ChunkWriter *writer = copies.store ? chunks_start(local, copies.store) : NULL;
    ChunkWorker hands[CHUNK_QUEUE_MOST_HANDS] = {{hash_chunk, &whole}};
    size_t count = 1;
    if (copies.unpack_cache && !unpack_cache_prepare(copies.unpack_cache, tree, error))
        return false;
    for (; (writer || copies.unpack_cache) && count <= processor_count() && count < LENGTH(hands);
         count++) {
        Copier *copier = POOL_NEW(local, Copier);
        pool_defer(local, release_copier, copier);
        copier->writer = writer;
        copier->compressor = chunks_compressor(&copier->pool);
        copier->unpack_cache = copies.unpack_cache;
        if (copies.unpack_cache &&
            !unpack_cache_unpacker(&copier->pool, copies.unpack_cache, &copier->unpacker, error))
            return false;
        hands[count] = (ChunkWorker){copy_chunk, copier};
    }
    if (!read_all(tree, copies.listing, hands, count, error))
        return false;
    *snapshot = (Snapshot){hasher_finish(whole.hasher), tree, whole.size};
    return (!writer || chunks_finish(writer, &snapshot->digest, error)) &&
           (!copies.unpack_cache || unpack_cache_finish(copies.unpack_cache, error));
}

bool snapshot_take(const Tree *tree, SnapshotCopies copies, Snapshot *snapshot, Error *error) {
    return take(tree, copies, snapshot, error) || FAIL_OPENLY(error);
}
