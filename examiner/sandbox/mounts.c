#include "examiner/sandbox/mounts.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BYTES_PER_FILE = 4096, SPARE_FILES = 1024 };

/* The kernel's struct mount_attr, which older C libraries lack. */
typedef struct {
    uint64_t set;
    uint64_t clear;
    uint64_t propagation;
    uint64_t user_namespace;
} MountChange;

static bool set_rules(const char *target, unsigned reach, unsigned rules, Error *error) {
    const MountChange change = {.set = rules};
    return rules == 0 ||
           syscall(SYS_mount_setattr, AT_FDCWD, target, reach, &change, sizeof change) == 0 ||
           FAIL_ERRNO(error, "cannot restrict the mount %s", target);
}

static bool make_mount_point(const char *source, const char *target, Error *error) {
    SCOPED_POOL(local);
    struct stat status;
    if (stat(source, &status) != 0)
        return FAIL_ERRNO(error, "cannot mount %s", source);
    if (S_ISDIR(status.st_mode))
        return folder_make(target, 0755, error);
    return folder_make(path_parent(local, target), 0755, error) &&
           (mknod(target, S_IFREG | 0644, 0) == 0 || errno == EEXIST ||
            FAIL_ERRNO(error, "cannot make %s", target));
}

bool mount_bind(const char *source, const char *target, unsigned rules, Error *error) {
    if (!make_mount_point(source, target, error))
        return false;
    if (mount(source, target, NULL, MS_BIND | MS_REC, NULL) != 0)
        return FAIL_ERRNO(error, "cannot mount %s at %s", source, target);
    return set_rules(target, AT_RECURSIVE, rules, error);
}

bool mount_restrict(const char *target, unsigned rules, Error *error) {
    return set_rules(target, 0, rules, error);
}

bool mount_fresh(const char *type, const char *target, unsigned long flags, const char *options,
                 Error *error) {
    return folder_make(target, 0755, error) &&
           (mount(type, target, type, flags | MS_NOSUID, options) == 0 ||
            FAIL_ERRNO(error, "cannot mount a new %s at %s", type, target));
}

bool mount_disk(const char *target, uint64_t size, Error *error) {
    SCOPED_POOL(local);
    const uint64_t page = (uint64_t)getpagesize();
    return mount_fresh("tmpfs", target, MS_NODEV,
                       pool_printf(local, "mode=755,size=%" PRIu64 ",nr_inodes=%" PRIu64,
                                   size + page, size / BYTES_PER_FILE + SPARE_FILES),
                       error);
}

bool mount_overlay(const char *lower, const char *disk, const char *target, Error *error) {
    SCOPED_POOL(local);
    const char *upper = path_join(local, disk, "upper");
    const char *work = path_join(local, disk, "work");
    return folder_make(upper, 0755, error) && folder_make(work, 0700, error) &&
           mount_fresh("overlay", target, MS_NODEV,
                       pool_printf(local, "lowerdir=%s,upperdir=%s,workdir=%s,userxattr", lower,
                                   upper, work),
                       error);
}

bool mount_symlink(const char *text, const char *path, Error *error) {
    SCOPED_POOL(local);
    return folder_make(path_parent(local, path), 0755, error) &&
           (symlink(text, path) == 0 || FAIL_ERRNO(error, "cannot make the link %s", path));
}

bool mount_cover(const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || FAIL_ERRNO(error, "cannot hide %s from cells", path);
    if (S_ISDIR(status.st_mode))
        return mount_fresh("tmpfs", path, MS_RDONLY | MS_NODEV, "mode=755", error);
    return mount_bind("/dev/null", path, MOUNT_SEALED, error);
}

/* Private, or what is mounted in the copy would appear on the host. */
bool mount_copy(const char *source, int users, unsigned rules, int *tree) {
    enum { CLONE_TREE = 1, MAPPED_IDS = 0x100000 };
    const MountChange change = {.set = rules | (users >= 0 ? MAPPED_IDS : 0),
                                .propagation = MS_PRIVATE,
                                .user_namespace = users >= 0 ? (uint64_t)users : 0};
    *tree = (int)syscall(SYS_open_tree, AT_FDCWD, source, CLONE_TREE | O_CLOEXEC | AT_RECURSIVE);
    return *tree >= 0 && syscall(SYS_mount_setattr, *tree, "", AT_EMPTY_PATH | AT_RECURSIVE,
                                 &change, sizeof change) == 0;
}

bool mount_attach(int tree, const char *target, Error *error) {
    enum { FROM_DESCRIPTOR = 4 };
    SCOPED_POOL(local);
    return make_mount_point(pool_printf(local, "/proc/self/fd/%d", tree), target, error) &&
           (syscall(SYS_move_mount, tree, "", AT_FDCWD, target, FROM_DESCRIPTOR) == 0 ||
            FAIL_ERRNO(error, "cannot mount at %s", target));
}

bool mount_pivot(const char *root, const char *old, Error *error) {
    SCOPED_POOL(local);
    const char *place = pool_printf(local, "%s%s", root, old);
    return folder_make(place, 0700, error) &&
           ((syscall(SYS_pivot_root, root, place) == 0 && chdir("/") == 0) ||
            FAIL_ERRNO(error, "cannot change the root"));
}

bool mount_detach(const char *old, Error *error) {
    return (umount2(old, MNT_DETACH) == 0 && rmdir(old) == 0) ||
           FAIL_ERRNO(error, "cannot detach the old root");
}
