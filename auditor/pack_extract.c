#include "auditor/pack_extract.h"

#include "auditor/pack.h"
#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/source/archive.h"
#include "ledger/snapshot_chunks.h"

#include <fcntl.h>
#include <string.h>

/* A pack may have been compressed, but a small file must not unpack to fill the disk. */
enum { MOST_GROWTH = 100 };
#define ALWAYS_ALLOWED (64 * MIB)

typedef struct {
    int fd;
    Hasher *hasher;
} Copy;

static bool write_copy(void *context, const void *bytes, size_t size, Error *error) {
    const Copy *copy = context;
    hasher_add(copy->hasher, bytes, size);
    if (!fd_write(copy->fd, bytes, size))
        return FAIL_ERRNO(error, "cannot unpack it under TMPDIR");
    return true;
}

static bool copy_out(const Tree *tree, const TreeFile *file, const char *folder, Digest *digest,
                     Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(local, folder, file->path);

    if (!folder_make(path_parent(local, path), 0700, error))
        return false;
    SCOPED_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    Copy copy = {fd, hasher_new(local)};
    if (fd < 0)
        return FAIL_ERRNO(error, "cannot write %s", path);
    if (!tree_read(tree, file, (Sink){write_copy, &copy}, error))
        return false;
    *digest = hasher_finish(copy.hasher);
    return true;
}

static bool is_object(const char *path, Digest *digest) {
    SCOPED_POOL(local);
    const char *hex = path_name(path);
    if (!digest_parse(pool_printf(local, "sha256:%s", hex), digest))
        return false;
    return same(path, pool_printf(local, "objects/%.2s/%s", hex, hex));
}

static bool is_pinned(const char *path, Digest *digest) {
    SCOPED_POOL(local);
    const char *hex = pool_copy(local, path_name(path), strcspn(path_name(path), "."));
    if (!digest_parse(pool_printf(local, "sha256:%s", hex), digest))
        return false;
    return same(path, pool_printf(local, PACK_PINNED, hex));
}

static bool store_pinned(const Tree *tree, const TreeFile *file, const Digest *named,
                         const char *folder, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int fd = -1;
    Store store = {.pool = local, .path = folder};
    ChunkWriter *writer = chunks_start(local, &store);
    Compressor *compressor = chunks_compressor(local);
    Hasher *whole = hasher_new(local);
    Buf chunk = buf_new(local);

    if (!tree_open_file(tree, file, &fd, error))
        return false;
    for (uint64_t at = 0; at < file->size; at += CHUNK_LARGEST) {
        const size_t size = file->size - at < CHUNK_LARGEST ? file->size - at : CHUNK_LARGEST;
        buf_set_size(&chunk, 0);
        if (!tree_read_part(tree, file, fd, at, buf_reserve(&chunk, size), size, error))
            return false;
        buf_set_size(&chunk, size);
        hasher_add(whole, chunk.data, size);
        const Digest digest = digest_of(chunk.data, size);
        if (!chunks_put(writer, compressor, at / CHUNK_LARGEST, &chunk, &digest, error))
            return false;
    }

    /* The chunks are only staged so far. Nothing is committed unless the whole has its name. */
    const Digest found = hasher_finish(whole);
    if (!digest_equal(&found, named))
        return FAIL(error, "%s was altered", file->path);
    if (!chunks_finish(writer, named, error))
        return false;
    return store_commit(&store, error);
}

static bool check_names(const Tree *tree, Error *error) {
    static const char *const FIXED[] = {PACK_MANIFEST, PACK_LEDGER, PACK_SNAPSHOT, NULL};
    Digest digest;

    for (const char *const *name = FIXED; *name; name++)
        if (!tree_find(tree, *name))
            return FAIL(error, "%s is no pack: it has no %s", tree->path, *name);
    EACH (file, tree->files) {
        const bool is_known = term_find(FIXED, file->path) >= 0 || is_object(file->path, &digest) ||
                              is_pinned(file->path, &digest);
        if (file->kind == FILE_LINK || !is_known)
            return FAIL(error, "%s does not belong in a pack", file->path);
    }
    return true;
}

bool pack_extract(Pool *pool, const char *path, const char *cache, ExtractedPack *extracted,
                  Error *error) {
    SCOPED_POOL(local);
    const Tree *tree = NULL;
    struct stat status;

    *extracted = (ExtractedPack){0};
    if (stat(path, &status) != 0)
        return FAIL_ERRNO(error, "cannot read %s", path);
    if (S_ISREG(status.st_mode) && status.st_size == 0)
        return FAIL(error, "%s is empty", path);

    const uint64_t most_bytes = ALWAYS_ALLOWED + MOST_GROWTH * (uint64_t)status.st_size;
    if (!archive_list(local, path, cache, most_bytes, &tree, error))
        return false;

    /* All names are checked before any member is written, so none can lead out of the folder. */
    if (!check_names(tree, error))
        return false;
    if (!temp_folder_make(pool, cache, &extracted->folder, error))
        return false;

    EACH (file, tree->files) {
        Digest named;
        Digest found;
        if (is_pinned(file->path, &named)) {
            if (!store_pinned(tree, file, &named, extracted->folder, error))
                return false;
            VEC_PUSH(pool, &extracted->pinned, named);
            continue;
        }
        if (!copy_out(tree, file, extracted->folder, &found, error))
            return false;
        if (same(file->path, PACK_SNAPSHOT))
            extracted->snapshot = found;
        if (!is_object(file->path, &named))
            continue;
        if (!digest_equal(&found, &named))
            return FAIL(error, "%s was altered", file->path);
        VEC_PUSH(pool, &extracted->objects, found);
    }
    return true;
}
