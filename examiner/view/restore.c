#include "examiner/view/restore.h"

#include "base/ignore.h"
#include "base/path.h"
#include "examiner/sandbox/launcher.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/layout.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/view/products.h"
#include "examiner/view/signs.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    COMPARED_SIZE = 64 * 1024,
    OPEN_FOLDERS = 16,
    OPEN_FOLDER = O_RDONLY | O_DIRECTORY,
    OPEN_FILE = O_RDONLY | O_NONBLOCK | O_NOCTTY
};

#define MERGED YARD_JOB "/merged"

typedef struct {
    const char *path;
    FolderSigns signs;
} Folder;

typedef struct {
    Pool *pool;
    const char *snapshot;
    const char *patch; /* or NULL */
    const char *built; /* the workspace as setup left it, where the files are put back */
    Strings layers;    /* what the steps wrote; none if `built` is a copy */
    Ignore generated;
    Signs signs;
    VEC(Folder) folders; /* a work list */
} Restoration;

/* One file or link of the snapshot, and what is in its place. */
typedef struct {
    const char *path;
    const char *own;
    const char *built;
    struct stat own_status;
    struct stat built_status;
} Pair;

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

/* Not scratch_remove, which renames folders: an overlay refuses that. */
static bool remove_all(const char *path) {
    return !file_exists(path) || nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0;
}

static bool is_in_a_layer(const Restoration *restoration, const char *path) {
    SCOPED_POOL(local);
    EACH (layer, restoration->layers)
        if (file_exists(path_join(local, *layer, path)))
            return true;
    return restoration->layers.count == 0;
}

/* What cannot be read counts as different. */
static bool has_same_bytes(const Pair *pair) {
    SCOPED_FD int own = open(pair->own, OPEN_FILE | O_NOFOLLOW | O_CLOEXEC);
    SCOPED_FD int built = open(pair->built, OPEN_FILE | O_NOFOLLOW | O_CLOEXEC);
    char own_block[COMPARED_SIZE];
    char built_block[COMPARED_SIZE];
    if (own < 0 || built < 0 || pair->own_status.st_size != pair->built_status.st_size)
        return false;
    for (;;) {
        const ssize_t size = read(own, own_block, sizeof own_block);
        if (size <= 0)
            return size == 0;
        if (read(built, built_block, (size_t)size) != size ||
            memcmp(own_block, built_block, (size_t)size) != 0)
            return false;
    }
}

static const char *link_target(Pool *pool, const char *path) {
    char target[PATH_MAX];
    const ssize_t length = readlink(path, target, sizeof target);
    return pool_copy(pool, target, length > 0 ? (size_t)length : 0);
}

static bool copy_file(const Pair *pair) {
    const struct stat *status = &pair->own_status;
    SCOPED_FD int own = open(pair->own, OPEN_FILE | O_NOFOLLOW | O_CLOEXEC);
    if (own < 0)
        return false;
    SCOPED_FD int built =
        open(pair->built, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & 0755);
    if (built < 0)
        return false;
    for (off_t at = 0; at < status->st_size;)
        if (sendfile(built, own, &at, (size_t)(status->st_size - at)) <= 0)
            return false;
    return true;
}

static bool cannot_put_back(const char *path, Error *error) {
    return FAIL_ERRNO(error, "cannot put %s back as the snapshot has it", path);
}

static bool put_back(const Pair *pair, Error *error) {
    SCOPED_POOL(local);
    if (!remove_all(pair->built))
        return cannot_put_back(pair->path, error);
    if (S_ISLNK(pair->own_status.st_mode)) {
        if (symlink(link_target(local, pair->own), pair->built) != 0)
            return cannot_put_back(pair->path, error);
    } else if (!copy_file(pair)) {
        return cannot_put_back(pair->path, error);
    }
    const struct timespec times[] = {{.tv_sec = PRODUCT_RESTORED_TIME},
                                     {.tv_sec = PRODUCT_RESTORED_TIME}};
    return utimensat(AT_FDCWD, pair->built, times, AT_SYMLINK_NOFOLLOW) == 0 ||
           cannot_put_back(pair->path, error);
}

/* A search passes over what it may not read. Permissions that setup added stay. */
static bool keep_permissions(const Pair *pair, Error *error) {
    const mode_t needed = pair->own_status.st_mode & (S_IRUSR | S_IXUSR);
    const mode_t mode = pair->built_status.st_mode & ALLPERMS;
    return (mode & needed) == needed || chmod(pair->built, mode | needed) == 0 ||
           cannot_put_back(pair->path, error);
}

static bool restore_file(Restoration *restoration, const Folder *folder, const Pair *pair,
                         Error *error) {
    SCOPED_POOL(local);
    if (ignore_selects(&restoration->generated, pair->path) && !same(pair->path, ".git"))
        return true;
    if (S_ISLNK(pair->own_status.st_mode))
        return same(link_target(local, pair->own), link_target(local, pair->built)) ||
               put_back(pair, error);
    if (!S_ISREG(pair->built_status.st_mode))
        return put_back(pair, error);
    if (!keep_permissions(pair, error))
        return false;
    if (has_same_bytes(pair))
        return true;
    bool is_product = false;
    if (!signs_show_product(&restoration->signs, &folder->signs, pair->path, &is_product, error))
        return false;
    if (!is_product)
        return put_back(pair, error);
    return FAIL(
        error,
        "the snapshot's %.200s is not what setup builds. Delete it or bring it up to date, or "
        "the principal can name it under snapshot.exclude or snapshot.generated",
        pair->path);
}

static bool restore_folder(Restoration *restoration, const Folder *parent, const Pair *pair,
                           Error *error) {
    Folder folder = *parent;
    folder.path = pool_printf(restoration->pool, "%s", pair->path);
    if (S_ISDIR(pair->built_status.st_mode)) {
        VEC_PUSH(restoration->pool, &restoration->folders, folder);
        return keep_permissions(pair, error);
    }
    if (ignore_selects(&restoration->generated, pair->path))
        return true;
    VEC_PUSH(restoration->pool, &restoration->folders, folder);
    return (remove_all(pair->built) && mkdir(pair->built, 0755) == 0) ||
           cannot_put_back(pair->path, error);
}

static bool restore_name(Restoration *restoration, const Folder *folder, const char *name,
                         Error *error) {
    SCOPED_POOL(local);
    const char *path = same(folder->path, ".") ? name : path_join(local, folder->path, name);
    Pair pair = {.path = path,
                 .own = path_join(local, restoration->snapshot, path),
                 .built = path_join(local, restoration->built, path)};
    const bool is_there = lstat(pair.built, &pair.built_status) == 0;
    if (!is_there && errno != ENOENT)
        return cannot_put_back(path, error);
    if (is_there && !is_in_a_layer(restoration, path))
        return true;
    if (lstat(pair.own, &pair.own_status) != 0)
        return cannot_put_back(path, error);
    if (S_ISDIR(pair.own_status.st_mode))
        return restore_folder(restoration, folder, &pair, error);
    const char *patched = restoration->patch ? path_join(local, restoration->patch, path) : NULL;
    if (patched && lstat(patched, &pair.own_status) == 0)
        pair.own = patched;
    return restore_file(restoration, folder, &pair, error);
}

static bool restore_names(Restoration *restoration, Folder folder, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int own =
        open(path_join(local, restoration->snapshot, folder.path), OPEN_FOLDER | O_CLOEXEC);
    Strings names = {0};
    if (own < 0 || !folder_list(local, own, SIZE_MAX, &names))
        return cannot_put_back(folder.path, error);
    folder.signs = signs_of_folder(&restoration->signs, folder.signs, folder.path, &names);
    /* A repository that setup put among the snapshot's files would answer for them. */
    const char *repository = pool_printf(local, "%s/%s/.git", restoration->built, folder.path);
    if (!strings_has(&names, ".git") && !remove_all(repository))
        return cannot_put_back(folder.path, error);
    EACH (name, names)
        if (!restore_name(restoration, &folder, *name, error))
            return false;
    return true;
}

/* Starts the new layer as a step's cell would. */
static bool open_layer(const Site *site, const JobTerms *terms, Restoration *restoration,
                       Error *error) {
    Pool *pool = restoration->pool;
    const PlanTerms *setup = &site->plan.terms;
    const char *root = setup->is_bare ? site->plan.folder : "";
    const char *disk = layer_disk(pool, root, terms->variant.lane, terms->step);
    restoration->snapshot = pool_printf(pool, "%s" SANDBOX_SNAPSHOT, root);
    if (terms->variant.lane > 0)
        restoration->patch = layers_view(pool, root, &(JobTerms){.view = terms->variant.patch});
    if (!setup->is_bare && !layers_clear(terms, error))
        return false;
    if (!site->means.overlays) {
        restoration->built = path_join(pool, disk, "upper");
        return folder_make(disk, 0755, error) &&
               layers_copy(root, setup, terms, restoration->built, error);
    }
    const char *stack = layers_stack(pool, root, setup, terms);
    restoration->layers = strings_split(pool, stack, ':');
    restoration->layers.count = terms->step;
    restoration->built = MERGED;
    if (unshare(CLONE_NEWNS) != 0)
        return FAIL_ERRNO(error, "cannot create a mount namespace");
    return mount_disk(YARD_JOB, MIB, error) && mount_overlay(stack, disk, MERGED, error);
}

static bool restore_all(Restoration *restoration, Error *error) {
    const char *lists = path_join(restoration->pool, restoration->built, RESTORE_TARGETS);
    restoration->signs = (Signs){.pool = restoration->pool,
                                 .snapshot = restoration->snapshot,
                                 .bookkeeping = product_bookkeeping(restoration->pool)};
    if (!signs_read_targets(&restoration->signs, lists, error))
        return false;
    if (!remove_all(lists))
        return FAIL_ERRNO(error, "cannot remove " RESTORE_TARGETS);
    VEC_PUSH(restoration->pool, &restoration->folders, (Folder){.path = "."});
    for (size_t i = 0; i < restoration->folders.count; i++)
        if (!restore_names(restoration, restoration->folders.items[i], error))
            return false;
    return true;
}

bool restore_snapshot(const Site *site, const JobTerms *terms, int script, Error *error) {
    SCOPED_POOL(local);
    Restoration restoration = {.pool = local};
    Job job = {0};
    if (!script_unpack(local, script, &job))
        return FAIL_ERRNO(error, "cannot read the job");
    restoration.generated = ignore_compile_typed(local, &job.command);
    if (!open_layer(site, terms, &restoration, error))
        return false;
    const bool is_restored = restore_all(&restoration, error);
    /* The next job mounts this layer, which must not still be an overlay's upper one. */
    if (site->means.overlays && umount2(MERGED, 0) != 0)
        return FAIL_ERRNO(error, "cannot unmount the workspace");
    return is_restored;
}
