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

/* `reach` is AT_RECURSIVE or 0. */
static bool set_rules(const char *target, unsigned reach, unsigned rules, Error *error) {
    if (rules == 0)
        return true;
    const MountChange change = {.set = rules};
    if (syscall(SYS_mount_setattr, AT_FDCWD, target, reach, &change, sizeof change) != 0)
        return FAIL_ERRNO(error, "cannot restrict the mount %s", target);
    return true;
}

/* A folder can be mounted only on a folder, and anything else only on a file. */
static bool make_mount_point(const char *source, const char *target, Error *error) {
    SCOPED_POOL(local);
    struct stat status;
    if (stat(source, &status) != 0)
        return FAIL_ERRNO(error, "cannot mount %s", source);
    if (S_ISDIR(status.st_mode))
        return folder_make(target, 0755, error);
    if (!folder_make(path_parent(local, target), 0755, error))
        return false;
    if (mknod(target, S_IFREG | 0644, 0) != 0 && errno != EEXIST)
        return FAIL_ERRNO(error, "cannot make %s", target);
    return true;
}

bool mount_bind(const char *source, const char *target, unsigned rules, Error *error) {
    if (!make_mount_point(source, target, error))
        return false;
    if (mount(source, target, NULL, MS_BIND | MS_REC, NULL) != 0)
        return FAIL_ERRNO(error, "cannot mount %s at %s", source, target);

    /* mount(2) ignores flags such as MS_RDONLY when it makes a bind mount. */
    return set_rules(target, AT_RECURSIVE, rules, error);
}

bool mount_restrict(const char *target, unsigned rules, Error *error) {
    return set_rules(target, 0, rules, error);
}

bool mount_fresh(const char *type, const char *target, unsigned long flags, const char *options,
                 Error *error) {
    if (!folder_make(target, 0755, error))
        return false;
    if (mount(type, target, type, flags | MS_NOSUID, options) != 0)
        return FAIL_ERRNO(error, "cannot mount a new %s at %s", type, target);
    return true;
}

bool mount_disk(const char *target, uint64_t size, Error *error) {
    SCOPED_POOL(local);
    /* One spare page, so that a job can write exactly `size` bytes and not fill the disk. */
    const uint64_t bytes = size + (uint64_t)getpagesize();
    const uint64_t files = size / BYTES_PER_FILE + SPARE_FILES;
    const char *options =
        pool_printf(local, "mode=755,size=%" PRIu64 ",nr_inodes=%" PRIu64, bytes, files);
    return mount_fresh("tmpfs", target, MS_NODEV, options, error);
}

bool mount_overlay(const char *lower, const char *disk, const char *target, Error *error) {
    SCOPED_POOL(local);
    const char *upper = path_join(local, disk, "upper");
    const char *work = path_join(local, disk, "work");
    if (!folder_make(upper, 0755, error))
        return false;
    if (!folder_make(work, 0700, error))
        return false;

    /* userxattr: a user namespace cannot write the trusted.* attributes that are the default. */
    const char *options =
        pool_printf(local, "lowerdir=%s,upperdir=%s,workdir=%s,userxattr", lower, upper, work);
    return mount_fresh("overlay", target, MS_NODEV, options, error);
}

bool mount_symlink(const char *text, const char *path, Error *error) {
    SCOPED_POOL(local);
    if (!folder_make(path_parent(local, path), 0755, error))
        return false;
    if (symlink(text, path) != 0)
        return FAIL_ERRNO(error, "cannot make the link %s", path);
    return true;
}

bool mount_cover(const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno == ENOENT)
            return true;
        return FAIL_ERRNO(error, "cannot hide %s from cells", path);
    }
    if (S_ISDIR(status.st_mode))
        return mount_fresh("tmpfs", path, MS_RDONLY | MS_NODEV, "mode=755", error);

    /* A device cannot be opened on a mount with MOUNT_NO_DEVICES. */
    return mount_bind("/dev/null", path, MOUNT_SEALED, error);
}

bool mount_copy(const char *source, int users, unsigned rules, int *tree) {
    /* The kernel's OPEN_TREE_CLONE and MOUNT_ATTR_IDMAP. */
    enum { CLONE_TREE = 1, MAPPED_IDS = 0x100000 };
    *tree = (int)syscall(SYS_open_tree, AT_FDCWD, source, CLONE_TREE | O_CLOEXEC | AT_RECURSIVE);
    if (*tree < 0)
        return false;

    /* The copy is private, or what is mounted in it would appear on the host. */
    MountChange change = {.set = rules, .propagation = MS_PRIVATE};
    if (users >= 0) {
        change.set |= MAPPED_IDS;
        change.user_namespace = (uint64_t)users;
    }
    return syscall(SYS_mount_setattr, *tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change,
                   sizeof change) == 0;
}

bool mount_attach(int tree, const char *target, Error *error) {
    enum { FROM_DESCRIPTOR = 4 }; /* the kernel's MOVE_MOUNT_F_EMPTY_PATH */
    SCOPED_POOL(local);
    if (!make_mount_point(pool_printf(local, "/proc/self/fd/%d", tree), target, error))
        return false;
    if (syscall(SYS_move_mount, tree, "", AT_FDCWD, target, FROM_DESCRIPTOR) != 0)
        return FAIL_ERRNO(error, "cannot mount at %s", target);
    return true;
}

bool mount_pivot(const char *root, const char *old, Error *error) {
    SCOPED_POOL(local);
    const char *place = pool_printf(local, "%s%s", root, old);
    if (!folder_make(place, 0700, error))
        return false;
    if (syscall(SYS_pivot_root, root, place) != 0)
        return FAIL_ERRNO(error, "cannot change the root");

    /* pivot_root may leave the working folder in the old root. */
    if (chdir("/") != 0)
        return FAIL_ERRNO(error, "cannot change the root");
    return true;
}

bool mount_detach(const char *old, Error *error) {
    if (umount2(old, MNT_DETACH) != 0)
        return FAIL_ERRNO(error, "cannot detach the old root");
    if (rmdir(old) != 0)
        return FAIL_ERRNO(error, "cannot detach the old root");
    return true;
}
