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

/* Several threads list a tree together. Each takes a folder from `folders`, reads its entries, and
 * adds them to the tree and to `folders`. */
typedef struct {
    TreeFilter filter;
    pthread_mutex_t lock;    /* guards all that follows */
    pthread_cond_t progress; /* signalled whenever a folder is done */
    Pool *pool;
    Tree *tree;
    Strings folders; /* all that have been found so far */
    size_t taken;    /* how many of them a thread has taken */
    size_t busy;     /* how many threads are reading a folder, and so may find more */
    TreeTally tally;
    bool has_failed;
    Error *error;
} Listing;

typedef enum { ENTRY_FILE, ENTRY_FOLDER, ENTRY_LEFT_OUT } EntryKind;

typedef struct {
    EntryKind kind;
    TreeFile file;
    int64_t changed;
} Entry;

typedef VEC(Entry) Entries;

static bool fail_changed(const Tree *tree, const char *path, Error *error) {
    error_set(error, "%s/%s changed while it was being read", tree->path, path);
    return FAIL_ADVISING(error, "Try again when nothing is writing there.");
}

static bool fail_unreadable(const Tree *tree, const char *path, Error *error) {
    /* These mean that a path which we have listed is gone, or is now of another kind. */
    if (errno == ENOENT || errno == ELOOP || errno == ENOTDIR)
        return fail_changed(tree, path, error);
    return FAIL_ERRNO(error, "cannot read %s/%s", tree->path, path);
}

static bool fail_too_large(const Tree *tree, const char *limit, const char *path, Error *error) {
    error_set(error, "%s is past the limit of %s, at %.200s", tree->path, limit, path);
    if (tree->is_spool)
        return false;
    return FAIL_ADVISING(error, "Remove what no check needs, or name it under snapshot.exclude.");
}

bool tree_tally(TreeTally *tally, const Tree *tree, const TreeFile *file, Error *error) {
    const size_t length = strlen(file->path);
    if (file->size > TREE_LARGEST_FILE)
        return fail_too_large(tree, "8 GiB for one file", file->path, error);

    tally->bytes += file->size;
    tally->path_bytes += length;
    if (file->target)
        tally->path_bytes += strlen(file->target);
    if (length > TREE_LONGEST_PATH)
        return fail_too_large(tree, "4,000 bytes for a path", file->path, error);

    tally->names++;
    if (tally->names > TREE_MOST_NAMES)
        return fail_too_large(tree, NAMES_LIMIT, file->path, error);
    if (tally->bytes > TREE_MOST_BYTES)
        return fail_too_large(tree, "16 GiB", file->path, error);
    if (tally->path_bytes > TREE_MOST_PATH_BYTES)
        return fail_too_large(tree, "256 MiB of path names", file->path, error);
    return true;
}

static FileKind kind_of(const struct stat *status) {
    if (S_ISLNK(status->st_mode))
        return FILE_LINK;
    return status->st_mode & S_IXUSR ? FILE_EXECUTABLE : FILE_PLAIN;
}

static bool read_entry(Pool *pool, const Listing *listing, int folder, const char *path,
                       Entry *entry, Error *error) {
    struct stat status;
    char target[PATH_MAX];
    if (fstatat(folder, path_name(path), &status, AT_SYMLINK_NOFOLLOW) != 0)
        return fail_unreadable(listing->tree, path, error);

    const mode_t mode = status.st_mode;
    const bool is_special = !S_ISDIR(mode) && !S_ISREG(mode) && !S_ISLNK(mode);
    *entry = (Entry){
        .kind = S_ISDIR(mode) ? ENTRY_FOLDER : ENTRY_FILE,
        .file = {.path = path, .kind = kind_of(&status)},
        .changed = file_change_time(&status),
    };
    if (listing->filter.leaves_out(listing->filter.context, path, S_ISDIR(mode)) || is_special) {
        entry->kind = ENTRY_LEFT_OUT;
    } else if (S_ISREG(mode)) {
        entry->file.size = (uint64_t)status.st_size;
    } else if (S_ISLNK(mode)) {
        const ssize_t length = readlinkat(folder, path_name(path), target, sizeof target);
        if (length < 0)
            return fail_unreadable(listing->tree, path, error);
        entry->file.target = pool_copy(pool, target, (size_t)length);
    }
    return true;
}

static bool read_folder(Pool *pool, const Listing *listing, const char *path, Entries *entries,
                        Error *error) {
    SCOPED_FD int folder = fd_open_beneath(listing->tree->root, path, O_RDONLY | O_DIRECTORY);
    Strings names = {0};
    if (folder < 0 || !folder_list(pool, folder, TREE_MOST_NAMES, &names)) {
        if (errno == E2BIG)
            return fail_too_large(listing->tree, NAMES_LIMIT, path, error);
        return fail_unreadable(listing->tree, path, error);
    }

    /* The shared tally counts a folder only when it is done, and by then it could have filled
     * memory. */
    TreeTally own = {0};
    EACH (name, names) {
        const char *entry_path = same(path, ".") ? *name : path_join(pool, path, *name);
        Entry entry;
        if (!read_entry(pool, listing, folder, entry_path, &entry, error))
            return false;
        if (!tree_tally(&own, listing->tree, &entry.file, error))
            return false;
        VEC_PUSH(pool, entries, entry);
    }
    return interrupt_check(error);
}

static bool add_entries(Listing *listing, const Entries *entries, Error *error) {
    Pool *pool = listing->pool;
    Tree *tree = listing->tree;
    EACH (entry, *entries) {
        TreeFile file = entry->file;
        if (!tree_tally(&listing->tally, tree, &file, error))
            return false;

        /* The entry's strings are in the reading thread's own pool. */
        file.path = pool_copy(pool, file.path, strlen(file.path));
        if (file.target)
            file.target = pool_copy(pool, file.target, strlen(file.target));

        if (entry->kind == ENTRY_FOLDER)
            VEC_PUSH(pool, &listing->folders, file.path);
        else if (entry->kind == ENTRY_FILE)
            VEC_PUSH(pool, &tree->files, file);
        else if (!ignore_is_version_control(file.path))
            VEC_PUSH(pool, &tree->left_out, file.path);
        if (entry->changed > tree->changed)
            tree->changed = entry->changed;
    }
    return true;
}

/* Call with the lock held. It is released while the disk is read. */
static void list_next_folder(Listing *listing) {
    SCOPED_POOL(local);
    const char *path = listing->folders.items[listing->taken];
    Entries entries = {0};
    Error error;
    listing->taken++;
    listing->busy++;

    lock_give(&listing->lock);
    const bool is_read = read_folder(local, listing, path, &entries, &error);
    lock_take(&listing->lock);

    listing->busy--;
    if (listing->has_failed)
        return; /* the first error stands */
    if (!is_read || !add_entries(listing, &entries, &error)) {
        listing->has_failed = true;
        *listing->error = error;
    }
}

static void *list_folders(void *thing) {
    Listing *listing = thing;
    lock_take(&listing->lock);
    while (!listing->has_failed) {
        if (listing->taken < listing->folders.count) {
            list_next_folder(listing);
            lock_announce(&listing->progress);
        } else if (listing->busy > 0) {
            lock_await(&listing->progress, &listing->lock);
        } else {
            break;
        }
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
    if (tree->files.count == 0)
        return NULL;
    return bsearch(&wanted, tree->files.items, tree->files.count, sizeof wanted, compare_files);
}

/* The index of the first file whose path does not sort before `path`. */
static size_t lower_bound(const Tree *tree, const char *path) {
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
    /* The paths that start with "folder/" end where the next byte after the slash would begin. */
    const size_t first = lower_bound(tree, pool_printf(local, "%s/", folder));
    const size_t end = lower_bound(tree, pool_printf(local, "%s%c", folder, '/' + 1));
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
    const TreeFilter filter = {.leaves_out = is_ignored, .context = ignore};
    return tree_list_filtered(pool, path, filter, tree, error);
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
                       .progress = PTHREAD_COND_INITIALIZER,
                       .pool = pool,
                       .tree = listed,
                       .error = error};
    VEC_PUSH(pool, &listing.folders, ".");
    threads_share(MOST_LISTERS, list_folders, &listing);
    if (listing.has_failed)
        return false;

    tree_sort(listed);
    strings_sort(&listed->left_out);
    /* A folder that changes while it is read may give the same name twice. */
    for (size_t i = 1; i < listed->files.count; i++)
        if (compare_files(&listed->files.items[i - 1], &listed->files.items[i]) == 0)
            return fail_changed(listed, listed->files.items[i].path, error);
    *tree = listed;
    return true;
}

void tree_borrow(Pool *pool, Tree *tree, const Tree *from, const TreeFile *file) {
    const Tree **holder = POOL_NEW(pool, const Tree *);
    *holder = from;
    map_put(pool, &tree->holders, file->path, holder);
    VEC_PUSH(pool, &tree->files, *file);
}

/* The tree that has the file's bytes. A borrowed file may have been borrowed in turn. */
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
        return fail_unreadable(tree, file->path, error);

    const bool is_as_listed = S_ISREG(status.st_mode) && (uint64_t)status.st_size == file->size &&
                              kind_of(&status) == file->kind;
    if (!is_as_listed)
        return fail_changed(tree, file->path, error);
    return true;
}

bool tree_read_part(const Tree *tree, const TreeFile *file, int fd, uint64_t offset, void *bytes,
                    size_t size, Error *error) {
    tree = tree_holder(tree, file);
    if (tree->is_spool) {
        fd = tree->root;
        offset += file->offset;
    }

    for (size_t done = 0; done < size;) {
        const ssize_t part = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (part == 0)
            return fail_changed(tree, file->path, error);
        if (part < 0)
            return fail_unreadable(tree, file->path, error);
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
        if (!tree_read_part(tree, file, fd, done, block, size, error))
            return false;
        if (!sink.write(sink.context, block, size, error))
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
    *is_same = false;
    if (!left || !right) {
        *is_same = !left && !right;
        return true;
    }
    if (left == right && left_tree == right_tree) {
        *is_same = true;
        return true;
    }
    if (left->kind != right->kind || left->size != right->size)
        return true;

    if (!tree_open_file(left_tree, left, &left_fd, error))
        return false;
    if (!tree_open_file(right_tree, right, &right_fd, error))
        return false;
    for (uint64_t done = 0; done < left->size; done += sizeof left_block) {
        const uint64_t rest = left->size - done;
        const size_t size = rest < sizeof left_block ? rest : sizeof left_block;
        if (!tree_read_part(left_tree, left, left_fd, done, left_block, size, error))
            return false;
        if (!tree_read_part(right_tree, right, right_fd, done, right_block, size, error))
            return false;
        if (memcmp(left_block, right_block, size) != 0)
            return true;
    }
    *is_same = left->kind != FILE_LINK || same(left->target, right->target);
    return true;
}
