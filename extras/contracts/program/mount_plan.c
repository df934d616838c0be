#include "extras/contracts/program/mount_plan.h"

#include "base/path.h"
#include "examiner/sandbox/sandbox.h"
#include "extras/contracts/lib/format/glob_reach.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MOUNT_PLAN = 5000 };

typedef struct {
    Pool *pool;
    const Contract *contract;
    const char *workspace;
    int root;
    Strings mount_plan;
    bool hides;
} Planner;

static bool show(Planner *planner, MountMode how, const char *path, Error *error) {
    VEC_PUSH(planner->pool, &planner->mount_plan, pool_printf(planner->pool, "%c%s", how, path));
    return planner->mount_plan.count <= MOST_MOUNT_PLAN ||
           FAIL(error,
                "the contract's filesystem would take over %d mounts; name folders, not kinds of "
                "file",
                MOST_MOUNT_PLAN);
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

static bool plan_child(Planner *planner, MountMode folder, const char *path, mode_t mode,
                       Error *error) {
    const Contract *contract = planner->contract;
    const bool may_write = S_ISDIR(mode) ? glob_reach(&contract->write, path).any
                                         : contract_allows_write(contract, path);
    const bool may_read = may_write || (S_ISDIR(mode) ? glob_reach(&contract->read, path).any
                                                      : contract_allows_read(contract, path));
    if (!may_read) {
        planner->hides = true;
        return folder != SHOW_WRITABLE || S_ISLNK(mode) || show(planner, SHOW_COVERED, path, error);
    }
    if (S_ISLNK(mode))
        return folder != SHOW_EMPTY || show(planner, SHOW_LINK, path, error);
    if (folder == SHOW_READ_ONLY && !may_write)
        return true;
    if (S_ISDIR(mode))
        return plan_folder(planner, path, error);
    return (folder == SHOW_WRITABLE && may_write) ||
           show(planner, may_write ? SHOW_WRITABLE : SHOW_READ_ONLY, path, error);
}

static bool plan_folder(Planner *planner, const char *folder, Error *error) {
    SCOPED_POOL(local);
    const Reach reading = glob_reach(&planner->contract->read, folder);
    const Reach writing = glob_reach(&planner->contract->write, folder);
    const MountMode how = writing.new_here || lacks_named_file(planner, folder) ? SHOW_WRITABLE
                          : reading.all                                         ? SHOW_READ_ONLY
                                                                                : SHOW_EMPTY;
    Strings names = {0};
    if (!show(planner, how, folder, error))
        return false;
    if (writing.all || (reading.all && (writing.anywhere || !writing.any)))
        return true;
    SCOPED_FD int fd = fd_open_beneath(planner->root, folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0 || !folder_list(local, fd, SIZE_MAX, &names))
        return FAIL_ERRNO(error, "cannot list %s/%s", planner->workspace, folder);
    strings_sort(&names);
    EACH (name, names) {
        const char *path = same(folder, ".") ? *name : path_join(local, folder, *name);
        struct stat status;
        if (fstatat(fd, *name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return FAIL_ERRNO(error, "cannot read %s/%s", planner->workspace, path);
        if (!same(path, ".git") && !plan_child(planner, how, path, status.st_mode, error))
            return false;
    }
    return true;
}

/* A folder that cannot be made leaves its pattern of no use, which allows nothing. */
static void make_folders(const Planner *planner, const char *pattern) {
    SCOPED_POOL(local);
    const size_t fixed = strcspn(pattern, "*?[");
    struct stat top;
    for (size_t end = 1; end < fixed && fstat(planner->root, &top) == 0; end++) {
        const char *path = pool_copy(local, pattern, end);
        if (pattern[end] != '/' || !path_is_plain(path))
            continue;
        SCOPED_FD int parent =
            fd_open_beneath(planner->root, path_parent(local, path), O_PATH | O_DIRECTORY);
        const bool is_new = parent >= 0 && mkdirat(parent, path_name(path), 0777) == 0;
        if (!is_new && (parent < 0 || errno != EEXIST))
            return;
        if (is_new && geteuid() == 0 &&
            fchownat(parent, path_name(path), top.st_uid, top.st_gid, AT_SYMLINK_NOFOLLOW) != 0)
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
    *mounts = planner.mount_plan;
    *hides = planner.hides;
    return true;
}
