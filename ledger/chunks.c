#include "ledger/chunks.h"

#include "base/interrupt.h"

#include <zstd.h>

/* Readers depend only on LARGEST_CHUNK; the rest is tuning. */
enum {
    LARGEST_CHUNK = 4 * 1024 * 1024,
    FULL_CHUNK = 1024 * 1024,
    SMALLEST_CUT = 32 * 1024,
    FILES_PER_CUT = 32,
    COMPRESSION_LEVEL = 1,
};
#define LARGEST_LIST (64 * MIB)

struct ChunkWriter {
    Store *store;
    Buf chunk;
    Buf list;
    Buf packed;
    ZSTD_CCtx *compressor;
};

static void free_compressor(void *compressor) {
    (void)ZSTD_freeCCtx(compressor);
}

ChunkWriter *chunks_start(Pool *pool, Store *store) {
    ChunkWriter *writer = POOL_NEW(pool, ChunkWriter);
    *writer = (ChunkWriter){store, buf_new(pool), buf_new(pool), buf_new(pool), ZSTD_createCCtx()};
    if (!writer->compressor)
        die("out of memory");
    pool_defer(pool, free_compressor, writer->compressor);
    return writer;
}

static bool is_stored(const Store *store, const char *path) {
    return store_is_staged(store, path) || file_exists(path);
}

static bool stage(Store *store, const char *path, const void *bytes, size_t size, Error *error) {
    SCOPED_FD int fd = -1;
    return store_stage(store, path, &fd, error) &&
           (fd_write(fd, bytes, size) || FAIL_ERRNO(error, "cannot write in %s", store->path));
}

static bool cut(ChunkWriter *writer, Error *error) {
    SCOPED_POOL(local);
    const Buf chunk = writer->chunk;
    if (chunk.size == 0)
        return true;
    const Digest digest = digest_of(chunk.data, chunk.size);
    const char *path = store_path(local, writer->store, "chunks", &digest);
    buf_printf(&writer->list, "%s\n", digest.text);
    if (!is_stored(writer->store, path)) {
        const size_t room = ZSTD_compressBound(chunk.size);
        char *packed = buf_reserve(&writer->packed, room);
        const size_t size = ZSTD_compressCCtx(writer->compressor, packed, room, chunk.data,
                                              chunk.size, COMPRESSION_LEVEL);
        if (ZSTD_isError(size))
            return FAIL(error, "cannot compress the snapshot: %s", ZSTD_getErrorName(size));
        if (!stage(writer->store, path, packed, size, error))
            return false;
    }
    buf_set_size(&writer->chunk, 0);
    return true;
}

bool chunks_next_file(ChunkWriter *writer, const char *path, Error *error) {
    return writer->chunk.size < SMALLEST_CUT || index_hash(path) % FILES_PER_CUT != 0 ||
           cut(writer, error);
}

bool chunks_add(ChunkWriter *writer, const void *bytes, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        const size_t room = FULL_CHUNK - writer->chunk.size;
        const size_t part = size - done < room ? size - done : room;
        buf_add(&writer->chunk, (const char *)bytes + done, part);
        done += part;
        if (part == room && !cut(writer, error))
            return false;
    }
    return true;
}

bool chunks_finish(ChunkWriter *writer, const Digest *snapshot, Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, writer->store, "snapshots", snapshot);
    return cut(writer, error) &&
           (is_stored(writer->store, path) ||
            stage(writer->store, path, writer->list.data, writer->list.size, error));
}

static bool hash_chunk(const Store *store, const Digest *digest, char *room, Hasher *whole,
                       Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, "chunks", digest);
    Buf packed;
    if (!file_read(local, path, ZSTD_compressBound(LARGEST_CHUNK), &packed, error))
        return !file_exists(path) && store_damaged(path, error);
    const size_t size = ZSTD_decompress(room, LARGEST_CHUNK, packed.data, packed.size);
    if (ZSTD_isError(size))
        return store_damaged(path, error);
    const Digest found = digest_of(room, size);
    hasher_add(whole, room, size);
    return digest_equal(&found, digest) || store_damaged(path, error);
}

bool chunks_check(const Store *store, const Digest *snapshot, Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, "snapshots", snapshot);
    char *room = pool_alloc(local, LARGEST_CHUNK, 1);
    Hasher *whole = hasher_new(local);
    Buf list;
    if (!file_read(local, path, LARGEST_LIST, &list, error))
        return !file_exists(path) && store_damaged(path, error);
    for (size_t at = 0; at < list.size; at += DIGEST_LENGTH + 1) {
        Digest chunk;
        if (list.size - at <= DIGEST_LENGTH || list.data[at + DIGEST_LENGTH] != '\n')
            return store_damaged(path, error);
        list.data[at + DIGEST_LENGTH] = '\0';
        if (!digest_parse(list.data + at, &chunk))
            return store_damaged(path, error);
        if (!hash_chunk(store, &chunk, room, whole, error) || !interrupt_check(error))
            return false;
    }
    const Digest found = hasher_finish(whole);
    return digest_equal(&found, snapshot) || store_damaged(path, error);
}
