#include "base/tree.h"

#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 128 * 1024 };
#define NAMES_LIMIT "1,000,000 files and folders"

typedef struct {
    Pool *pool;
    Tree *tree;
    const Ignore *ignore;
    Strings folders; /* a work list, so that depth costs neither stack nor descriptors */
    TreeTally tally;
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

static bool too_large(const Tree *tree, const char *limit, const char *path, Error *error) {
    error_set(error, "%s is past the limit of %s, at %.200s", tree->path, limit, path);
    return !tree->is_spool &&
           FAIL_ADVISING(error, "Remove what no check needs, or name it under snapshot.exclude.");
}

bool tree_tally(TreeTally *tally, const Tree *tree, const TreeFile *file, Error *error) {
    const size_t length = strlen(file->path);
    if (file->size > TREE_LARGEST_FILE)
        return too_large(tree, "8 GiB for one file", file->path, error);
    tally->bytes += file->size;
    tally->path_bytes += length + (file->target ? strlen(file->target) : 0);
    const char *limit = length > TREE_LONGEST_PATH                 ? "4,000 bytes for a path"
                        : ++tally->names > TREE_MOST_NAMES         ? NAMES_LIMIT
                        : tally->bytes > TREE_MOST_BYTES           ? "16 GiB"
                        : tally->path_bytes > TREE_MOST_PATH_BYTES ? "256 MiB of path names"
                                                                   : NULL;
    return !limit || too_large(tree, limit, file->path, error);
}

static FileKind kind_of(const struct stat *status) {
    if (S_ISLNK(status->st_mode))
        return FILE_LINK;
    return status->st_mode & S_IXUSR ? FILE_EXECUTABLE : FILE_PLAIN;
}

static bool add_name(Listing *listing, int folder, const char *name, const char *path,
                     Error *error) {
    Tree *tree = listing->tree;
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return unreadable(tree, path, error);
    const mode_t mode = status.st_mode;
    TreeFile file = {.path = path, .kind = kind_of(&status)};
    if ((listing->ignore && ignore_matches(listing->ignore, path, S_ISDIR(mode))) ||
        !(S_ISDIR(mode) || S_ISREG(mode) || S_ISLNK(mode))) {
        if (!ignore_is_version_control(path))
            VEC_PUSH(listing->pool, &tree->left_out, path);
    } else if (S_ISDIR(mode)) {
        VEC_PUSH(listing->pool, &listing->folders, path);
    } else {
        char target[PATH_MAX];
        const ssize_t length = S_ISLNK(mode) ? readlinkat(folder, name, target, sizeof target) : 0;
        if (length < 0)
            return unreadable(tree, path, error);
        file.target = S_ISLNK(mode) ? pool_copy(listing->pool, target, (size_t)length) : NULL;
        file.size = S_ISLNK(mode) ? 0 : (uint64_t)status.st_size;
        VEC_PUSH(listing->pool, &tree->files, file);
        if (file_change_time(&status) > tree->changed)
            tree->changed = file_change_time(&status);
    }
    return tree_tally(&listing->tally, tree, &file, error);
}

static bool list_folder(Listing *listing, const char *path, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = fd_open_beneath(listing->tree->root, path, O_RDONLY | O_DIRECTORY);
    Strings names = {0};
    if (folder < 0 || !folder_list(local, folder, TREE_MOST_NAMES - listing->tally.names, &names))
        return errno == E2BIG ? too_large(listing->tree, NAMES_LIMIT, path, error)
                              : unreadable(listing->tree, path, error);
    Buf full = buf_new(local);
    if (!same(path, "."))
        buf_printf(&full, "%s/", path);
    const size_t prefix = full.size;
    EACH (name, names) {
        buf_set_size(&full, prefix);
        buf_puts(&full, *name);
        if (!add_name(listing, folder, *name, pool_copy(listing->pool, full.data, full.size),
                      error))
            return false;
    }
    return interrupt_check(error);
}

static int compare_files(const void *left, const void *right) {
    return strcmp(((const TreeFile *)left)->path, ((const TreeFile *)right)->path);
}

void tree_sort(Tree *tree) {
    VEC_SORT(&tree->files, compare_files);
}

const TreeFile *tree_find(const Tree *tree, const char *path) {
    const TreeFile wanted = {.path = path};
    return tree->files.count == 0 ? NULL
                                  : bsearch(&wanted, tree->files.items, tree->files.count,
                                            sizeof wanted, compare_files);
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

    tree_sort(listed);
    strings_sort(&listed->left_out);
    for (size_t i = 1; i < listed->files.count; i++)
        if (compare_files(&listed->files.items[i - 1], &listed->files.items[i]) == 0)
            return changed(listed, listed->files.items[i].path, error);
    *tree = listed;
    return true;
}

bool tree_open_file(const Tree *tree, const TreeFile *file, int *fd, Error *error) {
    struct stat status;
    *fd = -1;
    if (tree->is_spool || file->kind == FILE_LINK)
        return true;
    /* Non-blocking, since a FIFO may have taken the file's place. */
    *fd = fd_open_beneath(tree->root, file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (*fd < 0 || fstat(*fd, &status) != 0)
        return unreadable(tree, file->path, error);
    return (S_ISREG(status.st_mode) && (uint64_t)status.st_size == file->size &&
            kind_of(&status) == file->kind) ||
           changed(tree, file->path, error);
}

bool tree_read_part(const Tree *tree, const TreeFile *file, int fd, uint64_t offset, void *bytes,
                    size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t part =
            pread(tree->is_spool ? tree->root : fd, (char *)bytes + done, size - done,
                  (off_t)((tree->is_spool ? file->offset : 0) + offset + done));
        if (part <= 0)
            return part == 0 ? changed(tree, file->path, error)
                             : unreadable(tree, file->path, error);
        done += (size_t)part;
    }
    return interrupt_check(error);
}

bool tree_read(const Tree *tree, const TreeFile *file, Sink sink, Error *error) {
    SCOPED_FD int fd = -1;
    char block[BLOCK_SIZE];
    if (!tree_open_file(tree, file, &fd, error))
        return false;
    for (uint64_t done = 0; done < file->size; done += sizeof block) {
        const size_t size = file->size - done < sizeof block ? file->size - done : sizeof block;
        if (!tree_read_part(tree, file, fd, done, block, size, error) ||
            !sink.write(sink.context, block, size, error))
            return false;
    }
    return true;
}
