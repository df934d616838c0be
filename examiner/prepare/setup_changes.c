#include "examiner/prepare/setup_changes.h"

#include "base/file_tree.h"
#include "base/path.h"
#include "base/text.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/serialize.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

enum {
    COMPARED_SIZE = 64 * 1024,
    OPEN_FOLDERS = 16,
    MOST_NAMED = 5,
    OPEN_FOLDER = O_RDONLY | O_DIRECTORY,
    OPEN_FILE = O_RDONLY | O_NONBLOCK | O_NOCTTY
};

#define MERGED STAGING_ROOT_JOB "/merged"

typedef struct {
    Pool *pool;
    const char *snapshot;
    const char *patch; /* or NULL */
    const char *built; /* the workspace as setup left it */
    Strings layers;    /* what the steps wrote; none if `built` is a copy */
    Ignore generated;
    Strings changed;
    Strings folders; /* the queue of folders to compare */
} Restoration;

/* One path of the snapshot: the file as it ships, and whatever setup has left in its place. */
typedef struct {
    const char *path;
    const char *shipped;
    const char *built;
    struct stat shipped_status;
    struct stat built_status;
} FilePair;

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

/* We cannot use temp_folder_remove, because it renames folders, which an overlay refuses. */
static bool remove_all(const char *path) {
    if (!file_exists(path))
        return true;
    return nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0;
}

/* A path that is in no step's layer cannot have changed. Without overlays, any path may have. */
static bool is_in_a_layer(const Restoration *restoration, const char *path) {
    SCOPED_POOL(local);
    EACH (layer, restoration->layers)
        if (file_exists(path_join(local, *layer, path)))
            return true;
    return restoration->layers.count == 0;
}

/* What cannot be read counts as different. */
static bool has_same_bytes(const FilePair *pair) {
    SCOPED_FD int shipped = open(pair->shipped, OPEN_FILE | O_NOFOLLOW | O_CLOEXEC);
    SCOPED_FD int built = open(pair->built, OPEN_FILE | O_NOFOLLOW | O_CLOEXEC);
    char shipped_block[COMPARED_SIZE];
    char built_block[COMPARED_SIZE];
    if (shipped < 0 || built < 0 || pair->shipped_status.st_size != pair->built_status.st_size)
        return false;
    for (;;) {
        const ssize_t size = read(shipped, shipped_block, sizeof shipped_block);
        if (size <= 0)
            return size == 0;
        if (read(built, built_block, (size_t)size) != size)
            return false;
        if (memcmp(shipped_block, built_block, (size_t)size) != 0)
            return false;
    }
}

static const char *link_target(Pool *pool, const char *path) {
    char target[PATH_MAX];
    const ssize_t length = readlink(path, target, sizeof target);
    return pool_copy(pool, target, length > 0 ? (size_t)length : 0);
}

static bool cannot_put_back(const char *path, Error *error) {
    return FAIL_ERRNO(error, "cannot put %s back as the snapshot has it", path);
}

/* Gives back the read and execute permissions that setup took away, since a check that searches the
 * workspace would skip a file that it may not read. Permissions that setup added stay. */
static bool keep_permissions(const FilePair *pair, Error *error) {
    const mode_t needed = pair->shipped_status.st_mode & (S_IRUSR | S_IXUSR);
    const mode_t mode = pair->built_status.st_mode & ALLPERMS;
    if ((mode & needed) == needed)
        return true;
    if (chmod(pair->built, mode | needed) != 0)
        return cannot_put_back(pair->path, error);
    return true;
}

static void note_change(Restoration *restoration, const char *path) {
    if (!ignore_selects(&restoration->generated, path))
        VEC_PUSH(restoration->pool, &restoration->changed,
                 pool_printf(restoration->pool, "%s", path));
}

static bool restore_link(Restoration *restoration, const FilePair *pair, Error *error) {
    SCOPED_POOL(local);
    const char *target = link_target(local, pair->shipped);
    if (same(target, link_target(local, pair->built)))
        return true;
    if (!same(pair->path, ".git")) {
        note_change(restoration, pair->path);
        return true;
    }

    if (!remove_all(pair->built))
        return cannot_put_back(pair->path, error);
    if (symlink(target, pair->built) != 0)
        return cannot_put_back(pair->path, error);
    return true;
}

static bool restore_file(Restoration *restoration, const FilePair *pair, Error *error) {
    if (S_ISLNK(pair->shipped_status.st_mode))
        return restore_link(restoration, pair, error);
    const bool is_a_file = S_ISREG(pair->built_status.st_mode);
    if (is_a_file && !keep_permissions(pair, error))
        return false;
    if (!is_a_file || !has_same_bytes(pair))
        note_change(restoration, pair->path);
    return true;
}

static bool restore_folder(Restoration *restoration, const FilePair *pair, Error *error) {
    const char *path = pool_printf(restoration->pool, "%s", pair->path);
    if (S_ISDIR(pair->built_status.st_mode)) {
        VEC_PUSH(restoration->pool, &restoration->folders, path);
        return keep_permissions(pair, error);
    }

    /* The folder is gone, which is acceptable only if all its files are generated. */
    SCOPED_POOL(local);
    Tree *tree = NULL;
    if (!tree_list(local, pair->shipped, NULL, &tree, error))
        return false;
    EACH (file, tree->files)
        note_change(restoration, path_join(local, path, file->path));
    return true;
}

static bool restore_name(Restoration *restoration, const char *folder, const char *name,
                         Error *error) {
    SCOPED_POOL(local);
    const char *path = same(folder, ".") ? name : path_join(local, folder, name);
    FilePair pair = {.path = path,
                     .shipped = path_join(local, restoration->snapshot, path),
                     .built = path_join(local, restoration->built, path)};
    const bool is_there = lstat(pair.built, &pair.built_status) == 0;
    if (!is_there && errno != ENOENT)
        return cannot_put_back(path, error);
    if (is_there && !is_in_a_layer(restoration, path))
        return true;

    if (lstat(pair.shipped, &pair.shipped_status) != 0)
        return cannot_put_back(path, error);
    if (S_ISDIR(pair.shipped_status.st_mode))
        return restore_folder(restoration, &pair, error);

    /* A variant of the workspace is compared with its own version of the file. */
    const char *patched = restoration->patch ? path_join(local, restoration->patch, path) : NULL;
    if (patched && lstat(patched, &pair.shipped_status) == 0)
        pair.shipped = patched;
    return restore_file(restoration, &pair, error);
}

static bool restore_names(Restoration *restoration, const char *folder, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int shipped =
        open(path_join(local, restoration->snapshot, folder), OPEN_FOLDER | O_CLOEXEC);
    Strings names = {0};
    if (shipped < 0 || !folder_list(local, shipped, SIZE_MAX, &names))
        return cannot_put_back(folder, error);

    /* Remove any repository that setup has made among the snapshot's files. Git would consult it
     * about them, instead of the snapshot's own. */
    const char *repository = pool_printf(local, "%s/%s/.git", restoration->built, folder);
    if (!strings_has(&names, ".git") && !remove_all(repository))
        return cannot_put_back(folder, error);
    EACH (name, names)
        if (!restore_name(restoration, folder, *name, error))
            return false;
    return true;
}

/* Makes the new layer and the workspace below it, as the cell of a step would. */
static bool open_layer(const SandboxContext *context, const JobSettings *settings,
                       Restoration *restoration, Error *error) {
    Pool *pool = restoration->pool;
    const PlanSettings *setup = &context->plan.settings;
    const char *root = setup->is_bare ? context->plan.folder : "";
    const char *disk = layer_disk(pool, root, settings->variant.lane, settings->step);
    restoration->snapshot = pool_printf(pool, "%s" SANDBOX_SNAPSHOT, root);
    if (settings->variant.lane > 0)
        restoration->patch =
            layers_view(pool, root, &(JobSettings){.view = settings->variant.patch});
    if (!setup->is_bare && !layers_clear(settings, error))
        return false;

    if (!context->host_features.overlays) {
        restoration->built = path_join(pool, disk, "upper");
        if (!folder_make(disk, 0755, error))
            return false;
        return layers_copy(root, setup, settings, restoration->built, error);
    }
    const char *stack = layers_stack(pool, root, setup, settings);
    restoration->layers = strings_split(pool, stack, ':');
    restoration->layers.count = settings->step;
    restoration->built = MERGED;
    if (unshare(CLONE_NEWNS) != 0)
        return FAIL_ERRNO(error, "cannot create a mount namespace");
    if (!mount_disk(STAGING_ROOT_JOB, MIB, error))
        return false;
    return mount_overlay(stack, disk, MERGED, error);
}

static bool refuse_changes(Restoration *restoration, Error *error) {
    SCOPED_POOL(local);
    Strings *changed = &restoration->changed;
    Strings named = {0};
    strings_sort(changed);
    for (size_t i = 0; i < changed->count && i < MOST_NAMED; i++)
        VEC_PUSH(local, &named, pool_printf(local, "\"/%.200s\"", changed->items[i]));
    return FAIL(
        error,
        "setup changed %s of the snapshot, so checks would not test what ships. Delete old "
        "products, and bring the other files up to date. If setup is meant to change them, the "
        "principal can add to warrant.yaml:\nsnapshot: {generated: [%s]}",
        text_count(local, changed->count, "file"), strings_join(local, &named, ", "));
}

static bool restore_all(Restoration *restoration, Error *error) {
    VEC_PUSH(restoration->pool, &restoration->folders, ".");
    for (size_t i = 0; i < restoration->folders.count; i++)
        if (!restore_names(restoration, restoration->folders.items[i], error))
            return false;
    if (restoration->changed.count > 0)
        return refuse_changes(restoration, error);
    return true;
}

bool setup_changes_snapshot(const SandboxContext *context, const JobSettings *settings, int script,
                            Error *error) {
    SCOPED_POOL(local);
    Restoration restoration = {.pool = local};
    Job job = {0};
    if (!script_unpack(local, script, &job))
        return FAIL_ERRNO(error, "cannot read the job");
    restoration.generated = ignore_compile_typed(local, &job.command);
    if (!open_layer(context, settings, &restoration, error))
        return false;
    const bool is_restored = restore_all(&restoration, error);
    /* The next job mounts this layer, which must not still be an overlay's upper one. */
    if (context->host_features.overlays && umount2(MERGED, 0) != 0)
        return FAIL_ERRNO(error, "cannot unmount the workspace");
    return is_restored;
}
