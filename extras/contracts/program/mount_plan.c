#include "extras/contracts/program/mount_plan.h"

#include "base/path.h"
#include "examiner/sandbox/sandbox.h"
#include "extras/contracts/lib/format/glob_reach.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MOUNTS = 5000 };

typedef struct {
    Pool *pool;
    const Contract *contract;
    const char *workspace;
    int root;
    Strings mounts;
    bool hides;
} Planner;

static bool add_mount(Planner *planner, MountMode how, const char *path, Error *error) {
    VEC_PUSH(planner->pool, &planner->mounts, pool_printf(planner->pool, "%c%s", how, path));
    if (planner->mounts.count <= MOST_MOUNTS)
        return true;
    return FAIL(error,
                "the contract's filesystem would take over %d mounts; name folders, not kinds of "
                "file",
                MOST_MOUNTS);
}

/* A file that a pattern spells out can be made only if its folder is writable. */
static bool lacks_named_file(const Planner *planner, const char *folder) {
    SCOPED_POOL(local);
    EACH (pattern, planner->contract->write)
        if (!strpbrk(*pattern, "*?[") && same(path_parent(local, *pattern), folder) &&
            faccessat(planner->root, *pattern, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
            return true;
    return false;
}

static bool plan_folder(Planner *planner, const char *folder, Error *error);

static bool may_write(const Contract *contract, const char *path, mode_t mode) {
    if (S_ISDIR(mode))
        return glob_reach(&contract->write, path).any;
    return contract_allows_write(contract, path);
}

static bool may_read(const Contract *contract, const char *path, mode_t mode) {
    if (S_ISDIR(mode))
        return glob_reach(&contract->read, path).any;
    return contract_allows_read(contract, path);
}

/* `parent` is how the folder that holds `path` is mounted. A child needs a mount of its own only
 * where the parent's would show it otherwise than the contract allows. */
static bool plan_child(Planner *planner, MountMode parent, const char *path, mode_t mode,
                       Error *error) {
    const bool is_writable = may_write(planner->contract, path, mode);
    const bool is_readable = is_writable || may_read(planner->contract, path, mode);
    if (!is_readable) {
        planner->hides = true;
        if (parent != SHOW_WRITABLE || S_ISLNK(mode))
            return true;
        return add_mount(planner, SHOW_COVERED, path, error);
    }
    if (S_ISLNK(mode)) {
        if (parent != SHOW_EMPTY)
            return true;
        return add_mount(planner, SHOW_LINK, path, error);
    }

    if (parent == SHOW_READ_ONLY && !is_writable)
        return true;
    if (S_ISDIR(mode))
        return plan_folder(planner, path, error);
    if (parent == SHOW_WRITABLE && is_writable)
        return true;
    return add_mount(planner, is_writable ? SHOW_WRITABLE : SHOW_READ_ONLY, path, error);
}

static bool plan_children(Planner *planner, MountMode how, const char *folder, Error *error) {
    SCOPED_POOL(local);
    Strings names = {0};
    SCOPED_FD int fd = fd_open_beneath(planner->root, folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0 || !folder_list(local, fd, SIZE_MAX, &names))
        return FAIL_ERRNO(error, "cannot list %s/%s", planner->workspace, folder);
    strings_sort(&names);

    EACH (name, names) {
        const char *path = same(folder, ".") ? *name : path_join(local, folder, *name);
        struct stat status;
        if (fstatat(fd, *name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return FAIL_ERRNO(error, "cannot read %s/%s", planner->workspace, path);
        /* builder/git/find_repos.c plans the mounts of repositories. */
        if (same(path, ".git"))
            continue;
        if (!plan_child(planner, how, path, status.st_mode, error))
            return false;
    }
    return true;
}

static bool plan_folder(Planner *planner, const char *folder, Error *error) {
    const Reach reading = glob_reach(&planner->contract->read, folder);
    const Reach writing = glob_reach(&planner->contract->write, folder);
    MountMode how = SHOW_EMPTY;
    if (writing.new_here || lacks_named_file(planner, folder))
        how = SHOW_WRITABLE;
    else if (reading.all)
        how = SHOW_READ_ONLY;
    if (!add_mount(planner, how, folder, error))
        return false;

    const bool is_alike_throughout =
        writing.all || (reading.all && (writing.anywhere || !writing.any));
    if (is_alike_throughout)
        return true;
    return plan_children(planner, how, folder, error);
}

/* Whether the folder now exists. Under root, a new one gets the owner of the workspace. */
static bool make_folder(const Planner *planner, const char *path) {
    SCOPED_POOL(local);
    struct stat top;
    if (fstat(planner->root, &top) != 0)
        return false;
    SCOPED_FD int parent =
        fd_open_beneath(planner->root, path_parent(local, path), O_PATH | O_DIRECTORY);
    if (parent < 0)
        return false;
    if (mkdirat(parent, path_name(path), 0777) != 0)
        return errno == EEXIST;
    if (geteuid() != 0)
        return true;
    return fchownat(parent, path_name(path), top.st_uid, top.st_gid, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Makes the folders that a pattern spells out before its first wildcard. A failure is no error: it
 * only leaves the agent unable to write there. */
static void make_folders(const Planner *planner, const char *pattern) {
    SCOPED_POOL(local);
    const size_t fixed = strcspn(pattern, "*?[");
    for (size_t end = 1; end < fixed; end++) {
        const char *path = pool_copy(local, pattern, end);
        if (pattern[end] != '/' || !path_is_plain(path))
            continue;
        if (!make_folder(planner, path))
            return;
    }
}

bool mount_plan_make(Pool *pool, const ContractFile *file, const char *workspace, Strings *mounts,
                     bool *hides, Error *error) {
    const Contract *contract = contract_terms(file);
    SCOPED_FD int root = open(workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return FAIL_ERRNO(error, "cannot open the folder %s", workspace);

    Planner planner = {.pool = pool, .contract = contract, .workspace = workspace, .root = root};
    EACH (pattern, contract->write)
        make_folders(&planner, *pattern);
    if (!plan_folder(&planner, ".", error))
        return false;
    *mounts = planner.mounts;
    *hides = planner.hides;
    return true;
}
