/* A workspace that is a tar or a zip. What is accepted can be unpacked without leaving its root or
 * writing any path twice, and its snapshot, read as an archive, is the same snapshot. */
#include "examiner/source/archive.h"
#include "base/path.h"
#include "examiner/snapshot/tar.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

/* A small archive may rightly hold gigabytes.  */
#define MOST_BYTES (16 * MIB)
#define MOST_TO_READ_AGAIN MIB

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    (void)seed;
    return fuzz_mutate_tar(data, size, room);
}

static bool list(Pool *pool, const Buf *archive, const Tree **tree) {
    Error error;
    const char *cache = path_join(pool, fuzz_folder(), "cache");
    return archive_list(pool, fuzz_file(pool, "archive", archive), cache, MOST_BYTES, tree, &error);
}

static void check_path(Pool *pool, const Tree *tree, const char *path) {
    const char *framed = pool_printf(pool, "/%s/", path);
    INVARIANT(!strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../"));
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        INVARIANT(!tree_find(tree, pool_copy(pool, path, (size_t)(slash - path))));
}

static bool add_bytes(void *tar, const void *bytes, size_t size, Error *error) {
    (void)error;
    buf_add(tar, bytes, size);
    return true;
}

static Buf snapshot_of(Pool *pool, const Tree *tree) {
    Buf tar = buf_new(pool);
    Error error;
    EACH (file, tree->files) {
        tar_add_header(&tar, file);
        INVARIANT(file->kind == FILE_LINK ||
                  tree_read(tree, file, (Sink){add_bytes, &tar}, &error));
        tar_add_padding(&tar, file->size);
    }
    tar_add_end(&tar);
    return tar;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf archive = fuzz_buf(pool, data, size);
    const Tree *tree = NULL;
    uint64_t bytes = 0;
    if (!list(pool, &archive, &tree))
        return 0;
    EACH (file, tree->files) {
        check_path(pool, tree, file->path);
        INVARIANT(file == tree->files.items || strcmp(file[-1].path, file->path) < 0);
        INVARIANT(file->kind != FILE_LINK || (file->target[0] != '\0' && file->size == 0));
        bytes += TAR_BLOCK + file->size;
    }
    if (bytes > MOST_TO_READ_AGAIN)
        return 0;
    const Buf snapshot = snapshot_of(pool, tree);
    INVARIANT(list(pool, &snapshot, &tree));
    const Buf again = snapshot_of(pool, tree);
    INVARIANT(fuzz_same(&snapshot, &again));
    return 0;
}
