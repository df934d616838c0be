#include "auditor/extract.h"

#include "auditor/pack.h"
#include "base/path.h"
#include "base/scratch.h"
#include "examiner/source/packed.h"

#include <fcntl.h>

/* A pack may have been compressed for the way, but a small file must not fill the disk. */
enum { MOST_GROWTH = 100 };
#define ALWAYS_ALLOWED (64 * MIB)

typedef struct {
    int fd;
    Hasher *hasher;
} Copy;

static bool write_copy(void *context, const void *bytes, size_t size, Error *error) {
    const Copy *copy = context;
    hasher_add(copy->hasher, bytes, size);
    return fd_write(copy->fd, bytes, size) || FAIL_ERRNO(error, "cannot unpack it under TMPDIR");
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
    return digest_parse(pool_printf(local, "sha256:%s", path_name(path)), digest) &&
           same(path, pool_printf(local, "objects/%.2s/%s", path_name(path), path_name(path)));
}

static bool check_names(const Tree *tree, Error *error) {
    static const char *const FIXED[] = {PACK_MANIFEST, PACK_LEDGER, PACK_SNAPSHOT, NULL};
    Digest digest;
    for (const char *const *name = FIXED; *name; name++)
        if (!tree_find(tree, *name))
            return FAIL(error, "%s is no pack: it has no %s", tree->path, *name);
    EACH (file, tree->files)
        if (file->kind == FILE_LINK ||
            (term_find(FIXED, file->path) < 0 && !is_object(file->path, &digest)))
            return FAIL(error, "%s does not belong in a pack", file->path);
    return true;
}

bool extract_pack(Pool *pool, const char *path, const char *cache, Extracted *extracted,
                  Error *error) {
    SCOPED_POOL(local);
    const Tree *tree = NULL;
    struct stat status;
    *extracted = (Extracted){0};
    if (stat(path, &status) != 0)
        return FAIL_ERRNO(error, "cannot read %s", path);
    if (S_ISREG(status.st_mode) && status.st_size == 0)
        return FAIL(error, "%s is empty", path);
    if (!packed_list(local, path, cache, ALWAYS_ALLOWED + MOST_GROWTH * (uint64_t)status.st_size,
                     &tree, error) ||
        !check_names(tree, error) || !scratch_make(pool, cache, &extracted->folder, error))
        return false;
    EACH (file, tree->files) {
        Digest named;
        Digest found;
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
