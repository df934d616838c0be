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
    const bool is_ours = status.st_uid == UNPRIVILEGED_USER;
    if (!is_ours && !user_ids_lend(status.st_uid, status.st_gid, &users, error))
        return false;
    if (!mount_copy(pinned, users, rules_of(live), &tree)) {
        error_set_errno(error, "cannot lend %s to an unprivileged agent", live->mount.source);
        return FAIL_ADVISING(error, "Under root that takes an ID-mapped mount, as ext4, XFS and "
                                    "Btrfs have. Move the folder, or run as an ordinary user.");
    }
    return channel_send(channel, "", 1, &tree, 1) ||
           FAIL_ERRNO(error, "the launcher does not answer");
}

bool live_send(const SandboxPlan *plan, int channel, Error *error) {
    EACH (live, plan->live)
        if (geteuid() == 0 && !send_mapped(live, channel, error))
            return false;
    return true;
}

static const char *in_staging_root(Pool *pool, const char *staging_root, size_t place) {
    return pool_printf(pool, "%s" STAGING_ROOT_LIVE "/%zu", staging_root, place);
}

bool live_add_to_staging_root(const SandboxPlan *plan, int channel, const char *root,
                              Error *error) {
    SCOPED_POOL(local);
    for (size_t i = 0; i < plan->live.count; i++) {
        const LiveMount *live = &plan->live.items[i];
        const char *pinned = NULL;
        SCOPED_FD int tree = -1;
        if (geteuid() != 0) {
            if (!file_pin(local, live->mount.source, &pinned, error) ||
                !mount_bind(pinned, in_staging_root(local, root, i), rules_of(live), error))
                return false;
        } else if (!channel_receive(channel, &(char){0}, 1, &tree, 1)) {
            return FAIL_ERRNO(error, "cannot get %s", live->mount.source);
        } else if (!mount_attach(tree, in_staging_root(local, root, i), error)) {
            return false;
        }
    }
    return true;
}

static bool copy_link(const char *source, const char *target, Error *error) {
    char text[PATH_MAX + 1] = {0};
    return (readlink(source, text, PATH_MAX) > 0 || FAIL_ERRNO(error, "cannot read %s", target)) &&
           mount_symlink(text, target, error);
}

/* A folder above a mount could be renamed, and another put in its place; a mount point cannot. */
static bool fix_in_place(const char *folder, const char *workspace, Error *error) {
    SCOPED_POOL(local);
    struct statx status;
    if (same(folder, workspace) || !path_within(folder, workspace))
        return true;
    if (!fix_in_place(path_parent(local, folder), workspace, error))
        return false;
    if (statx(AT_FDCWD, folder, AT_SYMLINK_NOFOLLOW, 0, &status) != 0)
        return FAIL_ERRNO(error, "cannot look at %s", folder);
    return (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) || mount_bind(folder, folder, 0, error);
}

static bool show(const char *from, const char *to, const char *showing, Error *error) {
    SCOPED_POOL(local);
    const char *source = path_join(local, from, showing + 1);
    const char *target = path_normalize(local, path_join(local, to, showing + 1));
    const char *pinned = NULL;
    switch ((MountMode)showing[0]) {
    case SHOW_WRITABLE:
    case SHOW_READ_ONLY:
        return file_pin(local, source, &pinned, error) &&
               mount_bind(pinned, target, showing[0] == SHOW_WRITABLE ? 0 : MOUNT_SEALED, error);
    case SHOW_EMPTY:
        return mount_fresh("tmpfs", target, MS_NODEV, "mode=755,size=1m", error);
    case SHOW_LINK:
        return copy_link(source, target, error);
    case SHOW_COVERED:
        return mount_cover(target, error);
    case SHOW_FROZEN:
        return !file_exists(target) || (fix_in_place(path_parent(local, target), to, error) &&
                                        mount_bind(target, target, MOUNT_SEALED, error));
    }
    return FAIL(error, "the plan is malformed");
}

bool live_add_to_cell(const SandboxPlan *plan, const char *staging_root, Error *error) {
    SCOPED_POOL(local);
    const char *workspace = plan->live.items[0].mount.target;
    EACH (showing, plan->mount_plan)
        if (!show(in_staging_root(local, staging_root, 0), workspace, *showing, error))
            return false;
    for (size_t i = 1; i < plan->live.count; i++)
        if (!mount_bind(in_staging_root(local, staging_root, i), plan->live.items[i].mount.target,
                        0, error))
            return false;
    EACH (showing, plan->mount_plan)
        if (**showing == SHOW_EMPTY &&
            !mount_restrict(path_join(local, workspace, *showing + 1), MOUNT_SEALED, error))
            return false;
    return true;
}
