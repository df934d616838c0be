#include "examiner/sandbox/rootfs.h"

#include "base/path.h"
#include "examiner/sandbox/copy.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/live_mounts.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/sysfs.h"
#include "examiner/snapshot/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

/* Where the staging root, and the cell's disk in it, are while the root is built. */
#define STAGING_ROOT "/.staging"
#define DISK STAGING_ROOT STAGING_ROOT_CELL

/* Makes the folder `name` on the cell's disk, and shows it at `target`. */
static bool add_writable(const char *name, const char *target, Error *error) {
    SCOPED_POOL(local);
    const char *source = path_join(local, DISK, name);
    if (!folder_make(source, 0755, error))
        return false;
    return mount_bind(source, target, 0, error);
}

static bool add_system_entry(const char *name, Error *error) {
    SCOPED_POOL(local);
    const char *source = path_join(local, STAGING_ROOT STAGING_ROOT_SYSTEM, name);
    const char *target = path_join(local, "/", name);
    char *link = pool_alloc(local, TREE_LONGEST_PATH + 1, 1);
    if (readlink(source, link, TREE_LONGEST_PATH) > 0)
        return mount_symlink(link, target, error);
    return mount_bind(source, target, 0, error);
}

static bool add_system(Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int system =
        open(STAGING_ROOT STAGING_ROOT_SYSTEM, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};
    if (system < 0 || !folder_list(local, system, SIZE_MAX, &names))
        return FAIL_ERRNO(error, "cannot list the system folders");
    EACH (name, names)
        if (!add_system_entry(*name, error))
            return false;

    /* A new devpts has none of the host's terminals. */
    return mount_fresh("devpts", "/dev/pts", MS_NOEXEC, "ptmxmode=666,mode=620,max=256", error);
}

static bool add_temporary_folders(Error *error) {
    if (!add_writable("shm", "/dev/shm", error))
        return false;
    if (!add_writable("tmp", "/tmp", error))
        return false;
    if (!mount_symlink("/tmp", "/var/tmp", error))
        return false;
    return add_writable("home", CELL_HOME, error);
}

/* A new /proc shows only the cell's processes. Its parts that change the kernel are read-only. */
static bool add_proc(Error *error) {
    static const char *const KERNEL_SETTINGS[] = {"/proc/sys", "/proc/sysrq-trigger", "/proc/irq",
                                                  "/proc/bus"};
    if (!mount_fresh("proc", "/proc", MS_NODEV | MS_NOEXEC, NULL, error))
        return false;
    for (size_t i = 0; i < LENGTH(KERNEL_SETTINGS); i++)
        if (file_exists(KERNEL_SETTINGS[i]) &&
            !mount_bind(KERNEL_SETTINGS[i], KERNEL_SETTINGS[i], MOUNT_SEALED, error))
            return false;
    return true;
}

/* Tools look for their files under $HOME, so what was mounted from the user's home gets a link from
 * the cell's home. */
static bool add_home_link(const SandboxMount *mount, Error *error) {
    SCOPED_POOL(local);
    const char *link = path_join(local, CELL_HOME, mount->in_home);
    /* It exists if `in_home` is empty, or if this mount lies inside one that has a link. */
    if (file_exists(link))
        return true;
    return mount_symlink(mount->target, link, error);
}

static bool add_mounts(const SandboxPlan *plan, bool has_listeners, Error *error) {
    SCOPED_POOL(local);
    const char *listeners = pool_printf(local, "%s" SANDBOX_LISTENERS, plan->folder);
    for (size_t i = 0; i < plan->mounts.count; i++) {
        const SandboxMount *mount = &plan->mounts.items[i];
        if (!has_listeners && path_within(mount->source, listeners))
            continue;
        const char *source = pool_printf(local, STAGING_ROOT STAGING_ROOT_MOUNTS "/%zu", i);
        if (!mount_bind(source, mount->target, 0, error))
            return false;
        if (!add_home_link(mount, error))
            return false;
    }
    return true;
}

static bool add_agents_folders(const SandboxPlan *plan, Error *error) {
    EACH (live, plan->live)
        if (!add_home_link(&live->mount, error))
            return false;
    if (!live_mounts_add_to_cell(plan, STAGING_ROOT, error))
        return false;
    return add_writable("run", AGENT_OWN, error);
}

/* A throwaway, writable view of the check's files. */
static bool add_check(const CellPlan *plan, Error *error) {
    SCOPED_POOL(local);
    const char *view = layers_view(local, STAGING_ROOT, plan->settings);
    if (plan->context->host_features.overlays)
        return mount_overlay(view, DISK "/check", CELL_CHECK, error);
    if (!copy_tree(view, DISK "/check", UNPACK_OWN, UINT64_MAX, error))
        return false;
    return mount_bind(DISK "/check", CELL_CHECK, 0, error);
}

static bool add_repository(Error *error) {
    if (!add_writable("git", CELL_GIT, error))
        return false;
    return mount_bind(STAGING_ROOT SANDBOX_SNAPSHOT, CELL_SNAPSHOT, 0, error);
}

static bool copy_workspace(const CellPlan *plan, const char *disk, const char *copy, Error *error) {
    if (!folder_make(disk, 0755, error))
        return false;
    return layers_copy(STAGING_ROOT, &plan->context->plan.settings, plan->settings, copy, error);
}

/* A writable view of the workspace. What a step of setup writes goes to a disk that outlasts its
 * cell. What any other job writes is thrown away. */
static bool add_workspace(const CellPlan *plan, Error *error) {
    SCOPED_POOL(local);
    const PlanSettings *setup = &plan->context->plan.settings;
    const JobSettings *job = plan->settings;
    const char *disk = DISK "/workspace";
    if (job->kind == JOB_STEP)
        disk = layer_disk(local, STAGING_ROOT, job->variant.lane, job->step);

    /* A step with inputs sees only those, so it gets neither the snapshot nor an overlay on it. */
    if (!layers_is_apart(setup, job)) {
        if (!add_repository(error))
            return false;
        if (plan->context->host_features.overlays)
            return mount_overlay(layers_stack(local, STAGING_ROOT, setup, job), disk,
                                 CELL_WORKSPACE, error);
    }

    const char *copy = path_join(local, disk, "upper");
    if (!copy_workspace(plan, disk, copy, error)) {
        if (errno == ENOSPC)
            error_add_context(error, "a real copy of the workspace needs a higher limits.disk");
        return false;
    }
    return mount_bind(copy, CELL_WORKSPACE, 0, error);
}

/* Fills CELL_WORKSPACE in the check's cell of a split job, which never has the builder's files. */
static bool add_stand_ins_or_tests(const CellPlan *plan, Error *error) {
    SCOPED_POOL(local);
    if (!plan->settings->tests.is_used)
        return mount_bind(STAGING_ROOT STAGING_ROOT_STANDINS, CELL_WORKSPACE, MOUNT_SEALED, error);
    const Strings layers =
        layers_of_tests(local, STAGING_ROOT, &plan->context->plan.settings, plan->settings);
    if (plan->context->host_features.overlays)
        return mount_overlay(strings_join(local, &layers, ":"), DISK "/tests", CELL_WORKSPACE,
                             error);
    for (size_t i = layers.count; i-- > 0;)
        if (!copy_tree(layers.items[i], DISK "/tests", UNPACK_OWN, UINT64_MAX, error))
            return false;
    return mount_bind(DISK "/tests", CELL_WORKSPACE, 0, error);
}

/* Tells the stand-ins which variables to keep from the workspace's cell. */
static bool add_secret_names(const Strings *secrets, Error *error) {
    SCOPED_POOL(local);
    Buf names = buf_new(local);
    EACH (secret, *secrets)
        buf_printf(&names, "%.*s=\n", (int)strcspn(*secret, "="), *secret);
    if (names.size == 0)
        return true;
    return file_create(CELL_SECRETS, names.data, names.size, 0444, error);
}

static bool add_shared_job_folders(const CellPlan *plan, Error *error) {
    if (!add_workspace(plan, error))
        return false;
    if (!add_check(plan, error))
        return false;
    if (!add_writable("shared", CELL_SHARED, error))
        return false;
    return mount_bind(STAGING_ROOT STAGING_ROOT_SHARED_BIN, CELL_BIN, 0, error);
}

static bool add_split_job_folders(const CellPlan *plan, const Strings *secrets, Error *error) {
    /* Both cells write to this folder. Neither may run a program or follow a link that the other
     * has put there. */
    if (!mount_bind(STAGING_ROOT JOB_SHARED, CELL_SHARED, MOUNT_NO_EXEC | MOUNT_NO_LINKS, error))
        return false;

    /* The builder's code gets the workspace, and nothing of the check. */
    if (plan->kind == CELL_WORKSPACE_SIDE)
        return add_workspace(plan, error);

    if (!add_check(plan, error))
        return false;
    if (!add_secret_names(secrets, error))
        return false;
    if (!add_stand_ins_or_tests(plan, error))
        return false;
    if (!mount_bind(STAGING_ROOT STAGING_ROOT_SPLIT_BIN, CELL_BIN, MOUNT_SEALED, error))
        return false;
    return mount_bind(STAGING_ROOT JOB_EXEC_SERVER, CELL_EXEC_SERVER, 0, error);
}

static bool add_job_folders(const CellPlan *plan, const Strings *secrets, Error *error) {
    const JobSettings *job = plan->settings;
    if (job->kind == JOB_AGENT)
        return add_agents_folders(&plan->context->plan, error);
    if (job->kind == JOB_TOOL)
        return true;
    if (job->kind != JOB_CHECK)
        return add_workspace(plan, error);

    const bool leaves_files = job->has_report || job->has_listeners;
    const bool runs_the_check = plan->kind != CELL_WORKSPACE_SIDE;
    if (leaves_files && runs_the_check && !add_writable("report", CELL_REPORT, error))
        return false;
    if (plan->kind == CELL_TOGETHER)
        return add_shared_job_folders(plan, error);
    return add_split_job_folders(plan, secrets, error);
}

static bool enter_empty_root(uint64_t disk_size, Error *error) {
    const char *root = STAGING_ROOT_CELL "/root";
    if (!mount_disk(STAGING_ROOT_CELL, disk_size, error))
        return false;
    if (!folder_make(root, 0755, error))
        return false;

    /* pivot_root takes only a mount point. */
    if (!mount_bind(root, root, 0, error))
        return false;
    return mount_pivot(root, STAGING_ROOT, error);
}

/* Most mounts in this file add no rules: a bind mount keeps those that its source has in the
 * staging root. */
bool rootfs_build(const CellPlan *plan, const Strings *secrets, Error *error) {
    const JobSettings *job = plan->settings;

    /* First, so that a link on the way to a mount point leads where it will lead for the job. */
    if (!enter_empty_root(job->limits.disk, error))
        return false;

    if (!add_system(error))
        return false;
    if (!add_temporary_folders(error))
        return false;

    /* The kernel allows a new /proc only while the staging root's whole one is still mounted. */
    if (!add_proc(error))
        return false;
    if (!sysfs_show_limits(&job->limits, plan->cgroup >= 0, error))
        return false;
    if (!add_mounts(&plan->context->plan, job->has_listeners, error))
        return false;
    if (!add_job_folders(plan, secrets, error))
        return false;

    /* The staging root has the files of every check, so the cell must not keep it. */
    if (!mount_detach(STAGING_ROOT, error))
        return false;

    /* Last, because the steps above make and remove mount points in the root. */
    return mount_restrict("/", MOUNT_SEALED, error);
}
