#include "examiner/sandbox/live_mounts.h"

#include "base/path.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/user_ids.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mount.h>
#include <unistd.h>

static unsigned rules_of(const LiveMount *live) {
    return live->is_writable ? MOUNT_NO_SETUID | MOUNT_NO_DEVICES : MOUNT_SEALED;
}

static bool send_mapped(const LiveMount *live, int channel, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int users = -1;
    SCOPED_FD int tree = -1;
    const char *pinned = NULL;
    struct stat status;
    if (!file_pin(local, live->mount.source, &pinned, error))
        return false;
    if (stat(pinned, &status) != 0)
        return FAIL_ERRNO(error, "cannot open %s", live->mount.source);
    const bool needs_no_map = status.st_uid == UNPRIVILEGED_USER;
    if (!needs_no_map && !user_ids_lend(status.st_uid, status.st_gid, &users, error))
        return false;
    if (!mount_copy(pinned, users, rules_of(live), &tree)) {
        error_set_errno(error, "cannot lend %s to an unprivileged agent", live->mount.source);
        return FAIL_ADVISING(error, "Under root that takes an ID-mapped mount, as ext4, XFS and "
                                    "Btrfs have. Move the folder, or run as an ordinary user.");
    }
    if (!channel_send(channel, "", 1, &tree, 1))
        return FAIL_ERRNO(error, "the launcher does not answer");
    return true;
}

bool live_mounts_send(const SandboxPlan *plan, int channel, Error *error) {
    if (geteuid() != 0)
        return true;
    EACH (live, plan->live)
        if (!send_mapped(live, channel, error))
            return false;
    return true;
}

static const char *in_staging_root(Pool *pool, const char *staging_root, size_t number) {
    return pool_printf(pool, "%s" STAGING_ROOT_LIVE "/%zu", staging_root, number);
}

/* The source is pinned, because the builder could swap a part of its path for a link. */
static bool bind_pinned(const char *source, const char *target, unsigned rules, Error *error) {
    SCOPED_POOL(local);
    const char *pinned = NULL;
    if (!file_pin(local, source, &pinned, error))
        return false;
    return mount_bind(pinned, target, rules, error);
}

static bool add_one(const LiveMount *live, int channel, const char *target, Error *error) {
    if (geteuid() != 0)
        return bind_pinned(live->mount.source, target, rules_of(live), error);

    SCOPED_FD int tree = -1;
    if (!channel_receive(channel, &(char){0}, 1, &tree, 1))
        return FAIL_ERRNO(error, "cannot get %s", live->mount.source);
    return mount_attach(tree, target, error);
}

bool live_mounts_add_to_staging_root(const SandboxPlan *plan, int channel, const char *root,
                                     Error *error) {
    SCOPED_POOL(local);
    for (size_t i = 0; i < plan->live.count; i++)
        if (!add_one(&plan->live.items[i], channel, in_staging_root(local, root, i), error))
            return false;
    return true;
}

static bool copy_link(const char *source, const char *target, Error *error) {
    char text[PATH_MAX + 1] = {0};
    if (readlink(source, text, PATH_MAX) <= 0)
        return FAIL_ERRNO(error, "cannot read %s", target);
    return mount_symlink(text, target, error);
}

/* Makes a mount point of `folder`, and of each folder between it and the workspace. The agent could
 * otherwise rename one and put another in its place; the kernel refuses to rename a mount point. */
static bool fix_in_place(const char *folder, const char *workspace, Error *error) {
    SCOPED_POOL(local);
    struct statx status;
    if (same(folder, workspace) || !path_within(folder, workspace))
        return true;
    if (!fix_in_place(path_parent(local, folder), workspace, error))
        return false;
    if (statx(AT_FDCWD, folder, AT_SYMLINK_NOFOLLOW, 0, &status) != 0)
        return FAIL_ERRNO(error, "cannot look at %s", folder);
    if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return true;
    return mount_bind(folder, folder, 0, error);
}

static bool freeze(const char *path, const char *workspace, Error *error) {
    SCOPED_POOL(local);
    if (!file_exists(path))
        return true;
    if (!fix_in_place(path_parent(local, path), workspace, error))
        return false;
    return mount_bind(path, path, MOUNT_SEALED, error);
}

static bool apply_plan_item(const char *from, const char *to, const char *item, Error *error) {
    SCOPED_POOL(local);
    const char *source = path_join(local, from, item + 1);
    const char *target = path_normalize(local, path_join(local, to, item + 1));
    switch ((MountMode)item[0]) {
    case SHOW_WRITABLE:
        return bind_pinned(source, target, 0, error);
    case SHOW_READ_ONLY:
        return bind_pinned(source, target, MOUNT_SEALED, error);
    case SHOW_EMPTY:
        return mount_fresh("tmpfs", target, MS_NODEV, "mode=755,size=1m", error);
    case SHOW_LINK:
        return copy_link(source, target, error);
    case SHOW_COVERED:
        return mount_cover(target, error);
    case SHOW_FROZEN:
        return freeze(target, to, error);
    }
    return FAIL(error, "the plan is malformed");
}

bool live_mounts_add_to_cell(const SandboxPlan *plan, const char *staging_root, Error *error) {
    SCOPED_POOL(local);
    const char *workspace = plan->live.items[0].mount.target;
    EACH (item, plan->mount_plan)
        if (!apply_plan_item(in_staging_root(local, staging_root, 0), workspace, *item, error))
            return false;
    for (size_t i = 1; i < plan->live.count; i++)
        if (!mount_bind(in_staging_root(local, staging_root, i), plan->live.items[i].mount.target,
                        0, error))
            return false;
    /* Last, because the steps above make mount points and links in the empty folders. */
    EACH (item, plan->mount_plan) {
        if (**item != SHOW_EMPTY)
            continue;
        if (!mount_restrict(path_join(local, workspace, *item + 1), MOUNT_SEALED, error))
            return false;
    }
    return true;
}
