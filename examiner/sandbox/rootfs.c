#include "examiner/sandbox/rootfs.h"

#include "base/path.h"
#include "examiner/sandbox/copy.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/live_mounts.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/sysfs.h"
#include "examiner/snapshot/unpack.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>

#include <errno.h>
#include <unistd.h>

/* Where the staging root, and the cell's disk in it, are while the root is built. */
#define STAGING_ROOT "/.yard"
#define DISK STAGING_ROOT STAGING_ROOT_CELL

/* A folder of the cell's disk, shown at `target`. */
static bool add_writable(const char *name, const char *target, Error *error) {
    SCOPED_POOL(local);
    const char *source = path_join(local, DISK, name);
    return folder_make(source, 0755, error) && mount_bind(source, target, 0, error);
}

static bool add_system(Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int system =
        open(STAGING_ROOT STAGING_ROOT_SYSTEM, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};
    if (system < 0 || !folder_list(local, system, SIZE_MAX, &names))
        return FAIL_ERRNO(error, "cannot list the system folders");
    EACH (name, names) {
        const char *source = path_join(local, STAGING_ROOT STAGING_ROOT_SYSTEM, *name);
        const char *target = path_join(local, "/", *name);
        char *link = pool_alloc(local, TREE_LONGEST_PATH + 1, 1);
        if (!(readlink(source, link, TREE_LONGEST_PATH) > 0 ? mount_symlink(link, target, error)
                                                            : mount_bind(source, target, 0, error)))
            return false;
    }
    return mount_fresh("devpts", "/dev/pts", MS_NOEXEC, "ptmxmode=666,mode=620,max=256", error) &&
           add_writable("shm", "/dev/shm", error) && add_writable("tmp", "/tmp", error) &&
           mount_symlink("/tmp", "/var/tmp", error) && add_writable("home", CELL_HOME, error);
}

static bool add_proc(Error *error) {
    static const char *const SETTINGS[] = {"/proc/sys", "/proc/sysrq-trigger", "/proc/irq",
                                           "/proc/bus"};
    if (!mount_fresh("proc", "/proc", MS_NODEV | MS_NOEXEC, NULL, error))
        return false;
    for (size_t i = 0; i < LENGTH(SETTINGS); i++)
        if (file_exists(SETTINGS[i]) && !mount_bind(SETTINGS[i], SETTINGS[i], MOUNT_SEALED, error))
            return false;
    return true;
}

/* Tools look for themselves under $HOME, so what was mounted from the user's home is linked from
 * the cell's. A mount inside another is there already. */
static bool add_alias(const SandboxMount *mount, Error *error) {
    SCOPED_POOL(local);
    const char *alias = path_join(local, CELL_HOME, mount->in_home);
    return file_exists(alias) || mount_symlink(mount->target, alias, error);
}

static bool add_mounts(const SandboxPlan *plan, bool has_listeners, Error *error) {
    SCOPED_POOL(local);
    const char *listeners = pool_printf(local, "%s" SANDBOX_LISTENERS, plan->folder);
    for (size_t i = 0; i < plan->mounts.count; i++) {
        const SandboxMount *mount = &plan->mounts.items[i];
        if (!has_listeners && path_within(mount->source, listeners))
            continue;
        if (!mount_bind(pool_printf(local, STAGING_ROOT STAGING_ROOT_MOUNTS "/%zu", i),
                        mount->target, 0, error) ||
            !add_alias(mount, error))
            return false;
    }
    return true;
}

static bool add_agents_folders(const SandboxPlan *plan, Error *error) {
    EACH (live, plan->live)
        if (!add_alias(&live->mount, error))
            return false;
    return live_add_to_cell(plan, STAGING_ROOT, error) && add_writable("run", AGENT_OWN, error);
}

/* A throwaway, writable view of the check's files. */
static bool add_check(const CellPlan *plan, Error *error) {
    SCOPED_POOL(local);
    const char *view = layers_view(local, STAGING_ROOT, plan->terms);
    if (plan->site->host_features.overlays)
        return mount_overlay(view, DISK "/check", CELL_CHECK, error);
    return copy_tree(view, DISK "/check", UNPACK_OWN, UINT64_MAX, error) &&
           mount_bind(DISK "/check", CELL_CHECK, 0, error);
}

static bool add_repository(Error *error) {
    return add_writable("git", CELL_GIT, error) &&
           mount_bind(STAGING_ROOT SANDBOX_SNAPSHOT, CELL_SNAPSHOT, 0, error);
}

/* A throwaway view of the workspace too, except that what a step writes goes to a disk that
 * outlasts its cell.
 */
static bool add_workspace(const CellPlan *plan, Error *error) {
    SCOPED_POOL(local);
    const PlanSettings *setup = &plan->site->plan.terms;
    const JobSettings *job = plan->terms;
    const char *disk = job->kind == JOB_STEP
                           ? layer_disk(local, STAGING_ROOT, job->variant.lane, job->step)
                           : DISK "/workspace";
    const char *copy = path_join(local, disk, "upper");
    if (!layers_is_apart(setup, job) && !add_repository(error))
        return false;
    if (plan->site->host_features.overlays && !layers_is_apart(setup, job))
        return mount_overlay(layers_stack(local, STAGING_ROOT, setup, job), disk, CELL_WORKSPACE,
                             error);
    if (!folder_make(disk, 0755, error) || !layers_copy(STAGING_ROOT, setup, job, copy, error))
        return errno == ENOSPC &&
               FAIL_WITHIN(error, "a real copy of the workspace needs a higher limits.disk");
    return mount_bind(copy, CELL_WORKSPACE, 0, error);
}

/* What the check's side of a split job has where the other has the workspace. */
static bool add_stand_ins_or_tests(const CellPlan *plan, Error *error) {
    SCOPED_POOL(local);
    if (!plan->terms->tests.is_used)
        return mount_bind(STAGING_ROOT STAGING_ROOT_STANDINS, CELL_WORKSPACE, MOUNT_SEALED, error);
    const Strings layers =
        layers_of_tests(local, STAGING_ROOT, &plan->site->plan.terms, plan->terms);
    if (plan->site->host_features.overlays)
        return mount_overlay(strings_join(local, &layers, ":"), DISK "/tests", CELL_WORKSPACE,
                             error);
    for (size_t i = layers.count; i-- > 0;)
        if (!copy_tree(layers.items[i], DISK "/tests", UNPACK_OWN, UINT64_MAX, error))
            return false;
    return mount_bind(DISK "/tests", CELL_WORKSPACE, 0, error);
}

static bool add_secret_names(const Strings *secrets, Error *error) {
    SCOPED_POOL(local);
    Buf names = buf_new(local);
    EACH (secret, *secrets)
        buf_printf(&names, "%.*s=\n", (int)strcspn(*secret, "="), *secret);
    return names.size == 0 || file_create(CELL_SECRETS, names.data, names.size, 0444, error);
}

static bool add_folders(const CellPlan *plan, const Strings *secrets, Error *error) {
    if (plan->terms->kind == JOB_AGENT)
        return add_agents_folders(&plan->site->plan, error);
    if (plan->terms->kind != JOB_CHECK)
        return plan->terms->kind == JOB_TOOL || add_workspace(plan, error);
    const bool leaves_files = plan->terms->has_report || plan->terms->has_listeners;
    if (leaves_files && plan->kind != CELL_WORKSPACE_SIDE &&
        !add_writable("report", CELL_REPORT, error))
        return false;
    if (plan->kind == CELL_TOGETHER)
        return add_workspace(plan, error) && add_check(plan, error) &&
               add_writable("shared", CELL_SHARED, error) &&
               mount_bind(STAGING_ROOT STAGING_ROOT_SHARED_BIN, CELL_BIN, 0, error);
    /* What one side puts there, the other can neither run nor be led astray by. */
    if (!mount_bind(STAGING_ROOT JOB_SHARED, CELL_SHARED, MOUNT_NO_EXEC | MOUNT_NO_LINKS, error))
        return false;
    if (plan->kind == CELL_WORKSPACE_SIDE)
        return add_workspace(plan, error);
    return add_check(plan, error) && add_secret_names(secrets, error) &&
           add_stand_ins_or_tests(plan, error) &&
           mount_bind(STAGING_ROOT STAGING_ROOT_SPLIT_BIN, CELL_BIN, MOUNT_SEALED, error) &&
           mount_bind(STAGING_ROOT JOB_EXEC_SERVER, CELL_EXEC_SERVER, 0, error);
}

/* The root is changed first, so that links on the way to a mount point lead where they will for
 * the check. What comes from the staging root is read-only already. */
bool rootfs_build(const CellPlan *plan, const Strings *secrets, Error *error) {
    return mount_disk(STAGING_ROOT_CELL, plan->terms->limits.disk, error) &&
           folder_make(STAGING_ROOT_CELL "/root", 0755, error) &&
           mount_bind(STAGING_ROOT_CELL "/root", STAGING_ROOT_CELL "/root", 0, error) &&
           mount_pivot(STAGING_ROOT_CELL "/root", STAGING_ROOT, error) && add_system(error) &&
           add_proc(error) && sysfs_show_limits(&plan->terms->limits, plan->cgroup >= 0, error) &&
           add_mounts(&plan->site->plan, plan->terms->has_listeners, error) &&
           add_folders(plan, secrets, error) && mount_detach(STAGING_ROOT, error) &&
           mount_restrict("/", MOUNT_SEALED, error);
}
