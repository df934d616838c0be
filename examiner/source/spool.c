#include "examiner/source/spool.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/temp_folder.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

static void close_spool(void *tree) {
    fd_close(&((Tree *)tree)->root);
}

bool spool_start(Pool *pool, const char *cache, const char *name, Spool *spool, Error *error) {
    SCOPED_POOL(local);
    const char *folder = NULL;
    if (!temp_folder_make(local, cache, &folder, error))
        return false;

    /* The folder is removed when this function returns. The open file lives on without a name. */
    Tree *tree = POOL_NEW(pool, Tree);
    *tree = (Tree){.path = name, .is_spool = true};
    tree->root =
        open(path_join(local, folder, "spool"), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    pool_defer(pool, close_spool, tree);
    *spool = (Spool){.pool = pool, .tree = tree};
    if (tree->root < 0)
        return FAIL_ERRNO(error, "cannot write in %s", cache);
    return true;
}

static bool has_overlong_name(const char *path) {
    for (const char *name = path; *name; name += strspn(name, "/")) {
        if (strcspn(name, "/") > NAME_MAX)
            return true;
        name += strcspn(name, "/");
    }
    return false;
}

static bool check_and_count(Spool *spool, const TreeFile *file, Error *error) {
    const char *tree = spool->tree->path;
    if (!path_is_plain(file->path))
        return FAIL(error, "%s: the path \"%s\" would leave the root, or is not plain", tree,
                    file->path);
    if (has_overlong_name(file->path))
        return FAIL(error, "%s: a name in %s is longer than a file system allows", tree,
                    file->path);
    if (file->kind == FILE_LINK && (file->target[0] == '\0' || strlen(file->target) >= PATH_MAX))
        return FAIL(error, "%s: the link %s has no usable target", tree, file->path);

    if (!tree_tally(&spool->tally, spool->tree, file, error))
        return false;
    return interrupt_check(error);
}

bool spool_add_folder(Spool *spool, const char *path, Error *error) {
    if (!check_and_count(spool, &(TreeFile){.path = path}, error))
        return false;
    VEC_PUSH(spool->pool, &spool->folders, pool_printf(spool->pool, "%s/", path));
    return true;
}

bool spool_add(Spool *spool, TreeFile file, const TreeFile *same_as, Error *error) {
    file.offset = same_as ? same_as->offset : spool->size;
    if (!check_and_count(spool, &file, error))
        return false;
    if (!same_as)
        spool->size += file.size;
    file.path = pool_copy(spool->pool, file.path, strlen(file.path));
    if (file.target)
        file.target = pool_copy(spool->pool, file.target, strlen(file.target));
    VEC_PUSH(spool->pool, &spool->tree->files, file);
    return true;
}

bool spool_replace(Spool *spool, size_t place, uint64_t size, Error *error) {
    TreeFile *file = &spool->tree->files.items[place];
    file->offset = spool->size;
    file->size = size;
    spool->size += size;
    return tree_tally(&spool->tally, spool->tree, file, error);
}

static bool write_bytes(void *context, const void *bytes, size_t size, Error *error) {
    const Spool *spool = context;
    if (!fd_write(spool->tree->root, bytes, size))
        return FAIL_ERRNO(error, "cannot keep the files of %s in the cache", spool->tree->path);
    return interrupt_check(error);
}

Sink spool_sink(Spool *spool) {
    return (Sink){write_bytes, spool};
}

/* Refuses a path that occurs twice: tools disagree on which entry wins, so what ships could differ
 * from what was examined. Also refuses a path below a file or link, since an entry under a link
 * would be written wherever the link leads. */
bool spool_finish(const Spool *spool, const Tree **tree, Error *error) {
    SCOPED_POOL(local);
    Tree *sorted = spool->tree;
    Strings paths = {0};

    tree_sort(sorted);
    EACH (file, sorted->files)
        VEC_PUSH(local, &paths, file->path);
    EACH (folder, spool->folders)
        VEC_PUSH(local, &paths, *folder);
    strings_sort(&paths);

    /* A stack of the earlier files whose paths are prefixes of the current path. */
    Strings open_prefixes = {0};
    EACH (path, paths) {
        while (open_prefixes.count > 0 &&
               !starts_with(*path, open_prefixes.items[open_prefixes.count - 1]))
            open_prefixes.count--;
        EACH (earlier, open_prefixes) {
            const char *rest = *path + strlen(*earlier);
            if (same(rest, "") || same(rest, "/"))
                return FAIL(error, "%s: %s is there twice", sorted->path, *earlier);
            if (rest[0] == '/')
                return FAIL(error, "%s: %s lies under %s, which is no folder", sorted->path, *path,
                            *earlier);
        }
        const bool is_folder = (*path)[strlen(*path) - 1] == '/';
        if (!is_folder)
            VEC_PUSH(local, &open_prefixes, *path);
    }
    *tree = sorted;
    return true;
}
