#include "base/temp_folder.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char PREFIX[] = "run-";
enum { OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

typedef struct {
    const char *path;
    int lock;
} TempFolder;

/* The name under which a subfolder waits in the top folder to be emptied. */
static const char *moved_name(Pool *pool, size_t number) {
    return pool_printf(pool, ".gone-%d-%zu", getpid(), number);
}

/* Empties one folder. Its subfolders move up into `root`, to be emptied later, so that a deep tree
 * needs neither many descriptors nor long paths. `moved` counts them. */
static bool flatten(int root, const char *name, size_t *moved) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = openat(root, name, OPEN_FOLDER);
    Strings names = {0};
    if (folder < 0 || !folder_list(local, folder, SIZE_MAX, &names))
        return false;

    EACH (child, names) {
        if (unlinkat(folder, *child, 0) == 0)
            continue;
        if (errno != EISDIR)
            return false;
        /* Moving a folder needs write permission on it, since its ".." changes. */
        if (fchmodat(folder, *child, 0700, 0) != 0)
            return false;
        if (renameat(folder, *child, root, moved_name(local, *moved)) != 0)
            return false;
        (*moved)++;
    }
    return true;
}

bool temp_folder_remove(const char *path) {
    SCOPED_POOL(local);
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    if (S_ISDIR(status.st_mode) && chmod(path, 0700) != 0)
        return false;

    SCOPED_FD int root = open(path, OPEN_FOLDER);
    size_t moved = 0;
    if (root < 0 || !flatten(root, ".", &moved))
        return false;
    for (size_t next = 0; next < moved; next++) {
        const char *name = moved_name(local, next);
        if (!flatten(root, name, &moved))
            return false;
        if (unlinkat(root, name, AT_REMOVEDIR) != 0)
            return false;
    }
    return rmdir(path) == 0;
}

void temp_folder_discard(const char *path) {
    const bool removed = temp_folder_remove(path);
    (void)removed;
}

/* Removes the folders whose owners have died, and so hold no lock on them. */
static void sweep(int parent, const char *parent_path) {
    SCOPED_POOL(local);
    Strings names = {0};
    if (!folder_list(local, parent, SIZE_MAX, &names))
        return;
    EACH (name, names) {
        if (!starts_with(*name, PREFIX))
            continue;
        SCOPED_FD int folder = openat(parent, *name, OPEN_FOLDER);
        if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0)
            temp_folder_discard(path_join(local, parent_path, *name));
    }
}

static void remove_and_unlock(void *thing) {
    TempFolder *folder = thing;
    temp_folder_discard(folder->path);
    fd_close(&folder->lock);
}

static void unlock(void *lock) {
    fd_close(lock);
}

bool temp_folder_claim(Pool *pool, const char *path, Claim claim) {
    SCOPED_FD int folder = open(path, OPEN_FOLDER);
    const int lock_kind = claim == CLAIM_ALONE ? LOCK_EX : LOCK_SH;
    if (folder < 0 || flock(folder, lock_kind | LOCK_NB) != 0)
        return false;

    /* Whoever held the lock last may have removed the folder that we opened. */
    struct stat locked;
    struct stat named;
    if (fstat(folder, &locked) != 0)
        return false;
    if (stat(path, &named) != 0)
        return false;
    if (locked.st_ino != named.st_ino)
        return false;

    int *lock = POOL_NEW(pool, int);
    *lock = fd_take(&folder);
    pool_defer(pool, unlock, lock);
    return true;
}

bool temp_folder_make(Pool *pool, const char *parent, const char **path, Error *error) {
    if (!folder_make(parent, 0700, error))
        return false;
    /* The parent stays locked until the new folder has its own lock. Otherwise another process
     * could sweep the new folder away. */
    SCOPED_FD int guard = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (guard < 0 || flock(guard, LOCK_EX) != 0)
        return FAIL_ERRNO(error, "cannot lock %s", parent);
    sweep(guard, parent);

    char *made = pool_printf(pool, "%s/%sXXXXXX", parent, PREFIX);
    if (!mkdtemp(made))
        return FAIL_ERRNO(error, "cannot make a folder in %s", parent);
    TempFolder *folder = POOL_NEW(pool, TempFolder);
    *folder = (TempFolder){.path = made, .lock = open(made, OPEN_FOLDER)};
    pool_defer(pool, remove_and_unlock, folder);
    if (folder->lock < 0 || flock(folder->lock, LOCK_EX) != 0)
        return FAIL_ERRNO(error, "cannot lock %s", made);
    *path = made;
    return true;
}
