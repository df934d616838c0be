#include "examiner/sandbox/copy.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/snapshot/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

typedef struct {
    Pool *pool;
    const char *to;
    uid_t owner;
    uint64_t room;   /* how many more bytes may be copied */
    Strings folders; /* every folder found so far; it grows while it is worked through */
} Copy;

/* This function, and the others that take no Error, leave the cause of a failure in errno. */
static bool copy_file(Copy *copy, int from, int to, const char *name, const struct stat *status) {
    const struct timespec times[] = {status->st_atim, status->st_mtim};
    if ((uint64_t)status->st_size > copy->room) {
        errno = EDQUOT;
        return false;
    }
    copy->room -= (uint64_t)status->st_size;
    SCOPED_FD int source = fd_open_beneath(from, name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (source < 0)
        return false;
    const mode_t mode = (status->st_mode & 0755) | 0400;
    SCOPED_FD int target = openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (target < 0)
        return false;

    for (off_t at = 0; at < status->st_size;)
        if (sendfile(target, source, &at, (size_t)(status->st_size - at)) <= 0)
            return false;
    return futimens(target, times) == 0;
}

static bool copy_link(int from, int to, const char *name) {
    char target[PATH_MAX + 1] = {0};
    if (readlinkat(from, name, target, PATH_MAX) <= 0)
        return false;
    return symlinkat(target, to, name) == 0;
}

/* Removes what is at `path` already, unless a folder is to be merged into a folder. */
static bool make_way(const Copy *copy, int to, const char *path, bool is_folder) {
    SCOPED_POOL(local);
    if (unlinkat(to, path_name(path), 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    if (is_folder)
        return true;
    return temp_folder_remove(path_join(local, copy->to, path));
}

static bool create_copy(Copy *copy, int from, int to, const char *name, const struct stat *status) {
    if (S_ISLNK(status->st_mode))
        return copy_link(from, to, name);
    if (S_ISREG(status->st_mode))
        return copy_file(copy, from, to, name, status);
    return mkdirat(to, name, (status->st_mode & 0755) | 0700) == 0 || errno == EEXIST;
}

static bool copy_entry(Copy *copy, int from, int to, const char *path) {
    const char *name = path_name(path);
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    const mode_t mode = status.st_mode;
    if (!S_ISDIR(mode) && !S_ISREG(mode) && !S_ISLNK(mode))
        return true;
    if (S_ISDIR(mode))
        VEC_PUSH(copy->pool, &copy->folders, pool_printf(copy->pool, "%s", path));
    if (!make_way(copy, to, path, S_ISDIR(mode)))
        return false;
    if (!create_copy(copy, from, to, name, &status))
        return false;
    if (copy->owner == UNPACK_OWN)
        return true;
    return fchownat(to, name, copy->owner, copy->owner, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool copy_folder(Copy *copy, int source_top, int target_top, const char *folder,
                        Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int source = fd_open_beneath(source_top, folder, OPEN_FOLDER);
    SCOPED_FD int target = fd_open_beneath(target_top, folder, OPEN_FOLDER);
    if (source < 0 || target < 0)
        return FAIL_ERRNO(error, "cannot copy %s", folder);

    Strings names = {0};
    if (!folder_list(local, source, TREE_MOST_NAMES, &names))
        return FAIL_ERRNO(error, "cannot copy %s", folder);
    EACH (name, names)
        if (!copy_entry(copy, source, target, path_join(local, folder, *name)))
            return FAIL_ERRNO(error, "cannot copy %s/%s", folder, *name);
    return true;
}

bool copy_tree(const char *from, const char *to, uid_t owner, uint64_t most_bytes, Error *error) {
    SCOPED_POOL(local);
    if (!folder_make(to, 0755, error))
        return false;
    SCOPED_FD int source_top = open(from, OPEN_FOLDER);
    SCOPED_FD int target_top = open(to, OPEN_FOLDER);
    if (source_top < 0 || target_top < 0)
        return FAIL_ERRNO(error, "cannot copy %s", from);
    if (owner != UNPACK_OWN && fchown(target_top, owner, owner) != 0)
        return FAIL_ERRNO(error, "cannot copy %s", from);

    Copy copy = {.pool = local, .to = to, .owner = owner, .room = most_bytes};
    VEC_PUSH(local, &copy.folders, ".");
    for (size_t i = 0; i < copy.folders.count; i++)
        if (!copy_folder(&copy, source_top, target_top, copy.folders.items[i], error))
            return false;
    return true;
}
