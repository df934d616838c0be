#include "base/tree.h"

#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 128 * 1024 };

typedef struct {
    Pool *pool;
    Tree *tree;
    const Ignore *ignore;
    Strings folders; /* a work list, so that depth costs neither stack nor descriptors */
    size_t names;
    uint64_t bytes;
    uint64_t path_bytes;
} Listing;

static bool changed(const Tree *tree, const char *path, Error *error) {
    error_set(error, "%s/%s changed while it was being read", tree->path, path);
    return FAIL_ADVISING(error, "Try again when nothing is writing there.");
}

static bool unreadable(const Tree *tree, const char *path, Error *error) {
    if (errno == ENOENT || errno == ELOOP || errno == ENOTDIR)
        return changed(tree, path, error);
    return FAIL_ERRNO(error, "cannot read %s/%s", tree->path, path);
}

static bool too_large(const Listing *listing, const char *limit, Error *error) {
    error_set(error, "%s is past the limit of %s", listing->tree->path, limit);
    return FAIL_ADVISING(error, "Remove what no check needs, or name it under snapshot.exclude.");
}

static FileKind kind_of(const struct stat *status) {
    return status->st_mode & S_IXUSR ? FILE_EXECUTABLE : FILE_PLAIN;
}

static bool add_link(Listing *listing, int folder, const char *name, const char *path,
                     Error *error) {
    char target[PATH_MAX];
    const ssize_t size = readlinkat(folder, name, target, sizeof target);
    if (size <= 0)
        return unreadable(listing->tree, path, error);
    listing->path_bytes += (uint64_t)size;
    VEC_PUSH(listing->pool, &listing->tree->files,
             (TreeFile){path, pool_copy(listing->pool, target, (size_t)size), 0, FILE_LINK});
    return true;
}

static bool add_file(Listing *listing, const struct stat *status, const char *path, Error *error) {
    const uint64_t size = (uint64_t)status->st_size;
    if (size > TREE_LARGEST_FILE)
        return too_large(listing, pool_printf(listing->pool, "8 GiB for one file, at %s", path),
                         error);
    listing->bytes += size;
    VEC_PUSH(listing->pool, &listing->tree->files, (TreeFile){path, NULL, size, kind_of(status)});
    return listing->bytes <= TREE_MOST_BYTES || too_large(listing, "16 GiB", error);
}

static bool add_name(Listing *listing, int folder, const char *name, const char *path,
                     Error *error) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return unreadable(listing->tree, path, error);
    const mode_t mode = status.st_mode;
    listing->path_bytes += strlen(path);
    if (listing->path_bytes > TREE_MOST_PATH_BYTES)
        return too_large(listing, "256 MiB of path names", error);
    if (ignore_matches(listing->ignore, path, S_ISDIR(mode)) ||
        !(S_ISDIR(mode) || S_ISREG(mode) || S_ISLNK(mode))) {
        if (!ignore_is_version_control(path))
            VEC_PUSH(listing->pool, &listing->tree->left_out, path);
        return true;
    }
    if (strlen(path) > TREE_LONGEST_PATH)
        return too_large(listing,
                         pool_printf(listing->pool, "4,000 bytes for a path, at %.80s...", path),
                         error);
    if (S_ISDIR(mode)) {
        VEC_PUSH(listing->pool, &listing->folders, path);
        return true;
    }
    return S_ISLNK(mode) ? add_link(listing, folder, name, path, error)
                         : add_file(listing, &status, path, error);
}

static bool list_folder(Listing *listing, const char *path, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = fd_open_beneath(listing->tree->root, path, O_RDONLY | O_DIRECTORY);
    Strings names = {0};
    if (folder < 0 || !folder_list(local, folder, TREE_MOST_NAMES - listing->names, &names))
        return errno == E2BIG ? too_large(listing, "1,000,000 files and folders", error)
                              : unreadable(listing->tree, path, error);
    listing->names += names.count;
    const char *prefix = same(path, ".") ? "" : pool_printf(local, "%s/", path);
    EACH (name, names)
        if (!add_name(listing, folder, *name, pool_printf(listing->pool, "%s%s", prefix, *name),
                      error))
            return false;
    return interrupt_check(error);
}

static int compare_files(const void *left, const void *right) {
    return strcmp(((const TreeFile *)left)->path, ((const TreeFile *)right)->path);
}

static void close_tree(void *tree) {
    fd_close(&((Tree *)tree)->root);
}

bool tree_list(Pool *pool, const char *path, const Ignore *ignore, Tree **tree, Error *error) {
    Tree *listed = POOL_NEW(pool, Tree);
    listed->path = path;
    listed->root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listed->root < 0)
        return FAIL_ERRNO(error, "cannot open the folder %s", path);
    pool_defer(pool, close_tree, listed);

    Listing listing = {.pool = pool, .tree = listed, .ignore = ignore};
    VEC_PUSH(pool, &listing.folders, ".");
    for (size_t i = 0; i < listing.folders.count; i++)
        if (!list_folder(&listing, listing.folders.items[i], error))
            return false;

    VEC_SORT(&listed->files, compare_files);
    strings_sort(&listed->left_out);
    for (size_t i = 1; i < listed->files.count; i++)
        if (compare_files(&listed->files.items[i - 1], &listed->files.items[i]) == 0)
            return changed(listed, listed->files.items[i].path, error);
    *tree = listed;
    return true;
}

bool tree_read(const Tree *tree, const TreeFile *file, Sink sink, Error *error) {
    /* Non-blocking, since a FIFO may have taken the file's place. */
    SCOPED_FD int fd = fd_open_beneath(tree->root, file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return unreadable(tree, file->path, error);
    if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size != file->size ||
        kind_of(&status) != file->kind)
        return changed(tree, file->path, error);

    char block[BLOCK_SIZE];
    for (uint64_t left = file->size; left > 0;) {
        const ssize_t size = read(fd, block, left < sizeof block ? left : sizeof block);
        if (!interrupt_check(error))
            return false;
        if (size <= 0)
            return size == 0 ? changed(tree, file->path, error)
                             : unreadable(tree, file->path, error);
        if (!sink.write(sink.context, block, (size_t)size, error))
            return false;
        left -= (uint64_t)size;
    }
    return true;
}
