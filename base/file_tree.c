#include "base/file_tree.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 128 * 1024, MOST_LISTERS = 4 };
#define NAMES_LIMIT "1,000,000 files and folders"

/* Several threads each take a folder from the work list, look at its names, and add what they
 * found. */
typedef struct {
    TreeFilter filter;
    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t news;
    Pool *pool;
    Tree *tree;
    Strings folders;
    size_t taken;
    size_t busy;
    TreeTally tally;
    bool has_failed;
    Error *error;
} Listing;

typedef enum { FOUND_FILE, FOUND_FOLDER, FOUND_LEFT_OUT } FoundKind;

typedef struct {
    FoundKind kind;
    TreeFile file;
    int64_t changed;
} Found;

typedef VEC(Found) Finds;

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

static bool look_at(Pool *pool, const Listing *listing, int folder, const char *path, Found *found,
                    Error *error) {
    struct stat status;
    char target[PATH_MAX];
    if (fstatat(folder, path_name(path), &status, AT_SYMLINK_NOFOLLOW) != 0)
        return unreadable(listing->tree, path, error);
    const mode_t mode = status.st_mode;
    *found = (Found){S_ISDIR(mode) ? FOUND_FOLDER : FOUND_FILE,
                     {.path = path, .kind = kind_of(&status)},
                     file_change_time(&status)};
    if (listing->filter.leaves_out(listing->filter.context, path, S_ISDIR(mode)) ||
        !(S_ISDIR(mode) || S_ISREG(mode) || S_ISLNK(mode))) {
        found->kind = FOUND_LEFT_OUT;
    } else if (S_ISREG(mode)) {
        found->file.size = (uint64_t)status.st_size;
    } else if (S_ISLNK(mode)) {
        const ssize_t length = readlinkat(folder, path_name(path), target, sizeof target);
        if (length < 0)
            return unreadable(listing->tree, path, error);
        found->file.target = pool_copy(pool, target, (size_t)length);
    }
    return true;
}

static bool look_in(Pool *pool, const Listing *listing, const char *path, Finds *finds,
                    Error *error) {
    SCOPED_FD int folder = fd_open_beneath(listing->tree->root, path, O_RDONLY | O_DIRECTORY);
    Strings names = {0};
    TreeTally own = {0}; /* so that one folder cannot fill memory before it is counted */
    if (folder < 0 || !folder_list(pool, folder, TREE_MOST_NAMES, &names))
        return errno == E2BIG ? too_large(listing->tree, NAMES_LIMIT, path, error)
                              : unreadable(listing->tree, path, error);
    EACH (name, names) {
        Found found;
        if (!look_at(pool, listing, folder, same(path, ".") ? *name : path_join(pool, path, *name),
                     &found, error) ||
            !tree_tally(&own, listing->tree, &found.file, error))
            return false;
        VEC_PUSH(pool, finds, found);
    }
    return interrupt_check(error);
}

static bool add_finds(Listing *listing, const Finds *finds, Error *error) {
    Pool *pool = listing->pool;
    Tree *tree = listing->tree;
    EACH (found, *finds) {
        TreeFile file = found->file;
        if (!tree_tally(&listing->tally, tree, &file, error))
            return false;
        file.path = pool_copy(pool, file.path, strlen(file.path));
        file.target = file.target ? pool_copy(pool, file.target, strlen(file.target)) : NULL;
        if (found->kind == FOUND_FOLDER)
            VEC_PUSH(pool, &listing->folders, file.path);
        else if (found->kind == FOUND_FILE)
            VEC_PUSH(pool, &tree->files, file);
        else if (!ignore_is_version_control(file.path))
            VEC_PUSH(pool, &tree->left_out, file.path);
        if (found->changed > tree->changed)
            tree->changed = found->changed;
    }
    return true;
}

static void *list_folders(void *thing) {
    Listing *listing = thing;
    Error error;
    lock_take(&listing->lock);
    while (!listing->has_failed && (listing->taken < listing->folders.count || listing->busy > 0)) {
        if (listing->taken == listing->folders.count) {
            lock_await(&listing->news, &listing->lock);
            continue;
        }
        SCOPED_POOL(local);
        const char *path = listing->folders.items[listing->taken++];
        Finds finds = {0};
        listing->busy++;
        lock_give(&listing->lock);
        const bool looked = look_in(local, listing, path, &finds, &error);
        lock_take(&listing->lock);
        listing->busy--;
        if (!listing->has_failed && !(looked && add_finds(listing, &finds, &error))) {
            listing->has_failed = true;
            *listing->error = error;
        }
        lock_announce(&listing->news);
    }
    lock_give(&listing->lock);
    return NULL;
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

/* The place of the first file whose path is not before `path`. */
static size_t place_from(const Tree *tree, const char *path) {
    size_t low = 0;
    for (size_t high = tree->files.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(tree->files.items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

TreeFiles tree_files_under(const Tree *tree, const char *folder) {
    SCOPED_POOL(local);
    const size_t first = place_from(tree, pool_printf(local, "%s/", folder));
    const size_t end = place_from(tree, pool_printf(local, "%s%c", folder, '/' + 1));
    if (first == end)
        return (TreeFiles){0};
    return (TreeFiles){.items = tree->files.items + first, .count = end - first};
}

bool tree_has_folder(const Tree *tree, const char *path) {
    return tree_files_under(tree, path).count > 0;
}

static void close_tree(void *tree) {
    fd_close(&((Tree *)tree)->root);
}

static bool is_ignored(const void *ignore, const char *path, bool is_folder) {
    return ignore && ignore_matches(ignore, path, is_folder);
}

bool tree_list(Pool *pool, const char *path, const Ignore *ignore, Tree **tree, Error *error) {
    return tree_list_filtered(pool, path, (TreeFilter){is_ignored, ignore}, tree, error);
}

bool tree_list_filtered(Pool *pool, const char *path, TreeFilter filter, Tree **tree,
                        Error *error) {
    Tree *listed = POOL_NEW(pool, Tree);
    listed->path = path;
    listed->root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    pool_defer(pool, close_tree, listed);
    struct stat status;
    if (listed->root < 0 || fstat(listed->root, &status) != 0)
        return FAIL_ERRNO(error, "cannot open the folder %s", path);
    listed->changed = file_change_time(&status);

    Listing listing = {.filter = filter,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .news = PTHREAD_COND_INITIALIZER,
                       .pool = pool,
                       .tree = listed,
                       .error = error};
    VEC_PUSH(pool, &listing.folders, ".");
    threads_share(MOST_LISTERS, list_folders, &listing);
    if (listing.has_failed)
        return false;

    tree_sort(listed);
    strings_sort(&listed->left_out);
    for (size_t i = 1; i < listed->files.count; i++)
        if (compare_files(&listed->files.items[i - 1], &listed->files.items[i]) == 0)
            return changed(listed, listed->files.items[i].path, error);
    *tree = listed;
    return true;
}

void tree_borrow(Pool *pool, Tree *tree, const Tree *from, const TreeFile *file) {
    const Tree **holder = POOL_NEW(pool, const Tree *);
    *holder = from;
    map_put(pool, &tree->holders, file->path, holder);
    VEC_PUSH(pool, &tree->files, *file);
}

static const Tree *tree_holder(const Tree *tree, const TreeFile *file) {
    const Tree *const *holder = map_get(&tree->holders, file->path);
    return holder ? tree_holder(*holder, file) : tree;
}

bool tree_open_file(const Tree *tree, const TreeFile *file, int *fd, Error *error) {
    struct stat status;
    tree = tree_holder(tree, file);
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
    tree = tree_holder(tree, file);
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

bool tree_load(Pool *pool, const Tree *tree, const TreeFile *file, Buf *bytes, Error *error) {
    *bytes = buf_new(pool);
    return tree_read(tree, file, sink_into(bytes), error);
}

bool tree_same_file(const Tree *left_tree, const TreeFile *left, const Tree *right_tree,
                    const TreeFile *right, bool *is_same, Error *error) {
    SCOPED_FD int left_fd = -1;
    SCOPED_FD int right_fd = -1;
    char left_block[BLOCK_SIZE / 2];
    char right_block[sizeof left_block];
    *is_same = left == right && left_tree == right_tree;
    if (*is_same || !left || !right) {
        *is_same = left == right;
        return true;
    }
    if (left->kind != right->kind || left->size != right->size)
        return true;
    if (!tree_open_file(left_tree, left, &left_fd, error) ||
        !tree_open_file(right_tree, right, &right_fd, error))
        return false;
    for (uint64_t done = 0; done < left->size; done += sizeof left_block) {
        const uint64_t rest = left->size - done;
        const size_t size = rest < sizeof left_block ? rest : sizeof left_block;
        if (!tree_read_part(left_tree, left, left_fd, done, left_block, size, error) ||
            !tree_read_part(right_tree, right, right_fd, done, right_block, size, error))
            return false;
        if (memcmp(left_block, right_block, size) != 0)
            return true;
    }
    *is_same = left->kind != FILE_LINK || same(left->target, right->target);
    return true;
}
