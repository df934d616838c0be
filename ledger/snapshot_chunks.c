#include "ledger/snapshot_chunks.h"

#include "base/interrupt.h"
#include "base/threads.h"

#include <string.h>
#include <zstd.h>

/* The first verify of a large tree waits for this; the faster levels cost a third more space. */
enum { COMPRESSION_LEVEL = -1 };
#define LARGEST_LIST (64 * MIB)

struct ChunkWriter {
    Pool *pool;
    Store *store;
    pthread_mutex_t lock; /* over the store, the list and their pools */
    Digests list;
};

struct Compressor {
    ZSTD_CCtx *context;
    Buf packed;
};

ChunkWriter *chunks_start(Pool *pool, Store *store) {
    ChunkWriter *writer = POOL_NEW(pool, ChunkWriter);
    *writer = (ChunkWriter){.pool = pool, .store = store, .lock = PTHREAD_MUTEX_INITIALIZER};
    return writer;
}

static void free_context(void *context) {
    (void)ZSTD_freeCCtx(context);
}

Compressor *chunks_compressor(Pool *pool) {
    Compressor *compressor = POOL_NEW(pool, Compressor);
    *compressor = (Compressor){.context = ZSTD_createCCtx(), .packed = buf_new(pool)};
    if (!compressor->context)
        die("out of memory");
    pool_defer(pool, free_context, compressor->context);
    return compressor;
}

static bool is_stored(const Store *store, const char *path) {
    struct stat status;
    return store_is_staged(store, path) || (stat(path, &status) == 0 && status.st_size > 0);
}

/* Puts the chunk in the list, and stages a file for it. `fd` stays -1 if the store has the chunk
 * already. The caller compresses outside the lock, so that threads do that side by side. */
static bool claim(ChunkWriter *writer, size_t place, const Digest *digest, int *fd, Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, writer->store, "chunks", digest);

    lock_take(&writer->lock);
    while (writer->list.count <= place)
        VEC_PUSH(writer->pool, &writer->list, DIGEST_ZERO);
    writer->list.items[place] = *digest;
    bool claimed = true;
    if (!is_stored(writer->store, path))
        claimed = store_stage(writer->store, path, fd, error);
    lock_give(&writer->lock);
    return claimed;
}

bool chunks_put(ChunkWriter *writer, Compressor *compressor, size_t place, const Buf *chunk,
                const Digest *digest, Error *error) {
    SCOPED_FD int fd = -1;
    if (!claim(writer, place, digest, &fd, error))
        return false;
    if (fd < 0)
        return true;
    const size_t room = ZSTD_compressBound(chunk->size);
    char *packed = buf_reserve(&compressor->packed, room);
    const size_t size = ZSTD_compressCCtx(compressor->context, packed, room, chunk->data,
                                          chunk->size, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        return FAIL(error, "cannot compress the snapshot: %s", ZSTD_getErrorName(size));
    return store_fill(writer->store, fd, packed, size, error);
}

static bool stage_file(Store *store, const char *kind, const Digest *digest, const void *bytes,
                       size_t size, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int fd = -1;
    if (!store_stage(store, store_path(local, store, kind, digest), &fd, error))
        return false;
    return store_fill(store, fd, bytes, size, error);
}

bool chunks_finish(ChunkWriter *writer, const Digest *snapshot, Error *error) {
    SCOPED_POOL(local);
    Buf list = buf_new(local);

    if (chunks_has(writer->store, snapshot))
        return true;
    EACH (digest, writer->list)
        buf_printf(&list, "%s\n", digest->text);
    const Digest seal = digest_of(list.data, list.size);
    buf_printf(&list, "%s\n", seal.text);
    return stage_file(writer->store, "snapshots", snapshot, list.data, list.size, error);
}

/* The room is grown from one byte, since zeroing all of it would cost more than reading a small
 * snapshot. */
static char *room_for_chunk(Pool *pool) {
    return pool_resize(pool, pool_alloc(pool, 1, 1), CHUNK_LARGEST, 1);
}

bool chunks_adopt_chunk(Store *store, const void *packed, size_t size, Error *error) {
    SCOPED_POOL(local);
    char *room = room_for_chunk(local);
    const size_t unpacked = ZSTD_decompress(room, CHUNK_LARGEST, packed, size);
    /* A chunk that cannot be unpacked is dropped. Whoever needs it later finds it missing. */
    if (ZSTD_isError(unpacked))
        return true;
    const Digest digest = digest_of(room, unpacked);
    return stage_file(store, "chunks", &digest, packed, size, error);
}

/* The last line of a list is the digest of the other lines. Without it, `warrant gc` would believe
 * a list that was cut short, and remove chunks that are still needed. */
static bool is_sealed(const char *list, size_t size) {
    if (size <= DIGEST_LENGTH)
        return false;
    const size_t end = size - DIGEST_LENGTH - 1;
    const Digest seal = digest_of(list, end);
    return memcmp(list + end, seal.text, DIGEST_LENGTH) == 0 && list[size - 1] == '\n';
}

bool chunks_adopt_list(Store *store, const Digest *snapshot, const void *list, size_t size,
                       Error *error) {
    if (!is_sealed(list, size))
        return true;
    return stage_file(store, "snapshots", snapshot, list, size, error);
}

bool chunks_has(const Store *store, const Digest *snapshot) {
    SCOPED_POOL(local);
    Digests chunks;
    Error absent;

    if (!chunks_list(local, store, snapshot, &chunks, &absent))
        return false;
    EACH (chunk, chunks)
        if (!is_stored(store, store_path(local, store, "chunks", chunk)))
            return false;
    return true;
}

bool chunks_list(Pool *pool, const Store *store, const Digest *snapshot, Digests *chunks,
                 Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, "snapshots", snapshot);
    Buf list;

    *chunks = (Digests){0};
    if (!file_read(local, path, LARGEST_LIST, &list, error))
        return store_unreadable(path, error);
    if (!is_sealed(list.data, list.size))
        return store_damaged(path, error);
    const size_t end = list.size - DIGEST_LENGTH - 1;
    for (size_t at = 0; at < end; at += DIGEST_LENGTH + 1) {
        Digest chunk;
        if (list.size - at <= DIGEST_LENGTH || list.data[at + DIGEST_LENGTH] != '\n')
            return store_damaged(path, error);
        list.data[at + DIGEST_LENGTH] = '\0';
        if (!digest_parse(list.data + at, &chunk))
            return store_damaged(path, error);
        VEC_PUSH(pool, chunks, chunk);
    }
    return true;
}

static bool read_chunk(const Store *store, const Digest *digest, char *room, Hasher *whole,
                       Sink sink, Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, "chunks", digest);
    Buf packed;

    if (!file_read(local, path, ZSTD_compressBound(CHUNK_LARGEST), &packed, error))
        return store_unreadable(path, error);
    const size_t size = ZSTD_decompress(room, CHUNK_LARGEST, packed.data, packed.size);
    if (ZSTD_isError(size))
        return store_damaged(path, error);
    const Digest found = digest_of(room, size);
    hasher_add(whole, room, size);
    if (!digest_equal(&found, digest))
        return store_damaged(path, error);
    if (!sink.write)
        return true;
    return sink.write(sink.context, room, size, error);
}

bool chunks_read(const Store *store, const Digest *snapshot, Sink sink, Error *error) {
    SCOPED_POOL(local);
    char *room = room_for_chunk(local);
    Hasher *whole = hasher_new(local);
    Digests chunks;

    if (!chunks_list(local, store, snapshot, &chunks, error))
        return false;
    EACH (chunk, chunks) {
        if (!read_chunk(store, chunk, room, whole, sink, error))
            return false;
        if (!interrupt_check(error))
            return false;
    }

    /* Each chunk matched its own name. Only this shows that the list names the right chunks. */
    const Digest found = hasher_finish(whole);
    if (!digest_equal(&found, snapshot))
        return store_damaged(store_path(local, store, "snapshots", snapshot), error);
    return true;
}
