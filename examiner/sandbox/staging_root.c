#include "examiner/sandbox/staging_root.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/launcher_protocol.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/live_mounts.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/runner_script.h"
#include "examiner/sandbox/sysfs.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define OLD_ROOT "/host"

static const char *const SYSTEM_FOLDERS[] = {"/usr",   "/bin",   "/sbin",   "/lib",
                                             "/lib32", "/lib64", "/libx32", SYSFS_PROCESSORS};

/* Cells get only the parts of /etc that programs need in order to run, because the rest may hold
 * the host's secrets. Of some folders they get single files: chromium.d also holds API keys. */
static const char *const ETC_PATTERNS[] = {"alternatives",
                                           "ld.so.cache",
                                           "ssl/certs",
                                           "ssl/cert.pem",
                                           "ssl/openssl.cnf",
                                           "ca-certificates",
                                           "pki/tls/certs",
                                           "pki/ca-trust",
                                           "crypto-policies",
                                           "java*",
                                           "maven/m2.conf",
                                           "maven/logging",
                                           "python3*",
                                           "perl",
                                           "R",
                                           "php",
                                           "ocamlfind.conf",
                                           "fonts",
                                           "chromium.d/README",
                                           "chromium.d/dev-shm",
                                           "fpc*.cfg",
                                           "gnucobol",
                                           "manpath.config",
                                           "man_db.conf",
                                           "groff",
                                           "mime.types",
                                           "protocols",
                                           "services",
                                           "os-release",
                                           "debian_version",
                                           "resolv.conf"};

static const char *const DEVICES[] = {"null", "zero", "full", "random", "urandom", "tty"};

typedef struct {
    const char *path;
    const char *text; /* a file's content, or a link's target */
} OwnFile;

static const OwnFile OWN_FILES[] = {
    {STAGING_ROOT_SYSTEM "/etc/passwd",
     "root:x:0:0::/root:/bin/sh\n" CELL_NAME ":x:1000:1000::" CELL_HOME
     ":/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"},
    {STAGING_ROOT_SYSTEM "/etc/group", "root:x:0:\n" CELL_NAME ":x:1000:\nnogroup:x:65534:\n"},
    {STAGING_ROOT_SYSTEM "/etc/hosts", "127.0.0.1 localhost " CELL_NAME "\n::1 localhost\n"},
    {STAGING_ROOT_SYSTEM "/etc/hostname", CELL_NAME "\n"},
    {STAGING_ROOT_SYSTEM "/etc/machine-id", "77617272616e742063656c6c20696421\n"},
    {STAGING_ROOT_SYSTEM "/etc/timezone", "Etc/UTC\n"},
    {STAGING_ROOT_SYSTEM "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"},
};

static const OwnFile OWN_LINKS[] = {
    {STAGING_ROOT_SYSTEM "/dev/fd", "/proc/self/fd"},
    {STAGING_ROOT_SYSTEM "/dev/stdin", "/proc/self/fd/0"},
    {STAGING_ROOT_SYSTEM "/dev/stdout", "/proc/self/fd/1"},
    {STAGING_ROOT_SYSTEM "/dev/stderr", "/proc/self/fd/2"},
    {STAGING_ROOT_SYSTEM "/dev/ptmx", "pts/ptmx"},
    {STAGING_ROOT_SYSTEM "/etc/mtab", "/proc/self/mounts"},
};

static const char *const OWN_FOLDERS[] = {
    STAGING_ROOT_SYSTEM "/dev/shm", STAGING_ROOT_SYSTEM "/dev/pts",
    STAGING_ROOT_SYSTEM SYSFS_CGROUP, STAGING_ROOT_JOB, STAGING_ROOT_CELL};

typedef struct {
    Pool *pool;
    const SandboxPlan *plan;
    const char *root; /* where the staging root is on the host, while it is built */
    Error *error;
} StagingRoot;

static const char *inside(const StagingRoot *staging, const char *path) {
    return pool_printf(staging->pool, "%s%s", staging->root, path);
}

static bool cover_private_paths(const StagingRoot *staging, const char *source,
                                const char *target) {
    EACH (path, staging->plan->private_paths) {
        if (!path_within(*path, source))
            continue;
        const char *mounted = target;
        if (!same(*path, source))
            mounted = path_join(staging->pool, target, path_below(*path, source));
        if (!mount_cover(mounted, staging->error))
            return false;
    }
    return true;
}

/* Shows a real path of the host read-only at `place`, without the private paths that lie in it. */
static bool show(const StagingRoot *staging, const char *source, const char *place) {
    /* The source may belong to the builder, who could swap it for a link to a private path. */
    const char *pinned = NULL;
    if (!file_pin(staging->pool, source, &pinned, staging->error))
        return false;

    const char *target = inside(staging, place);
    if (!mount_bind(pinned, target, MOUNT_SEALED, staging->error))
        return false;
    return cover_private_paths(staging, source, target);
}

/* A link into /usr, such as /bin, stays a link. Any other link could lead to something that cells
 * lack, so its target is mounted in its place. */
static bool show_system(const StagingRoot *staging, const char *path) {
    const char *place = pool_printf(staging->pool, STAGING_ROOT_SYSTEM "%s", path);
    const char *real = NULL;
    if (access(path, F_OK) != 0)
        return true;
    if (!path_resolve(staging->pool, path, &real, staging->error))
        return false;
    const bool is_link_into_usr =
        !same(path, real) && !same(path, "/usr") && path_within(real, "/usr");
    if (is_link_into_usr)
        return mount_symlink(real, inside(staging, place), staging->error);
    return show(staging, real, place);
}

static bool show_from_etc(const StagingRoot *staging, const char *pattern) {
    glob_t found = {0};
    const int status = glob(path_join(staging->pool, "/etc", pattern), 0, NULL, &found);
    bool shown = status == 0 || status == GLOB_NOMATCH;
    if (!shown)
        error_set(staging->error, "cannot list /etc");
    for (size_t i = 0; shown && i < found.gl_pathc; i++)
        shown = show_system(staging, found.gl_pathv[i]);
    globfree(&found);
    return shown;
}

/* runtime.cfg sets variables for every COBOL program, and one may be a database's password. */
static bool hide_cobol_variables(const StagingRoot *staging) {
    const char *place = inside(staging, STAGING_ROOT_SYSTEM "/etc/gnucobol/runtime.cfg");
    if (!file_exists(place))
        return true;
    return mount_bind("/dev/null", place, MOUNT_READ_ONLY, staging->error);
}

/* A user namespace cannot make device nodes, so the host's are mounted. */
static bool add_devices(const StagingRoot *staging) {
    const char *folder = inside(staging, STAGING_ROOT_SYSTEM "/dev");
    for (size_t i = 0; i < LENGTH(DEVICES); i++) {
        const char *source = path_join(staging->pool, "/dev", DEVICES[i]);
        const char *target = path_join(staging->pool, folder, DEVICES[i]);
        if (!mount_bind(source, target, MOUNT_READ_ONLY | MOUNT_NO_SETUID, staging->error))
            return false;
    }
    return true;
}

/* Each is kept under its number. A cell mounts it at its target. */
static bool add_plan_mounts(const StagingRoot *staging) {
    for (size_t i = 0; i < staging->plan->mounts.count; i++) {
        const char *place = pool_printf(staging->pool, STAGING_ROOT_MOUNTS "/%zu", i);
        if (!show(staging, staging->plan->mounts.items[i].source, place))
            return false;
    }
    return true;
}

static bool add_host_files(const StagingRoot *staging) {
    for (size_t i = 0; i < LENGTH(SYSTEM_FOLDERS); i++)
        if (!show_system(staging, SYSTEM_FOLDERS[i]))
            return false;
    for (size_t i = 0; i < LENGTH(ETC_PATTERNS); i++)
        if (!show_from_etc(staging, ETC_PATTERNS[i]))
            return false;
    if (!hide_cobol_variables(staging))
        return false;
    if (!add_devices(staging))
        return false;
    if (!add_plan_mounts(staging))
        return false;

    /* The kernel mounts a new /proc only where a whole one is already in view. */
    return mount_bind("/proc", inside(staging, STAGING_ROOT_PROC), 0, staging->error);
}

static bool add_own_files(const StagingRoot *staging) {
    for (size_t i = 0; i < LENGTH(OWN_FOLDERS); i++)
        if (!folder_make(inside(staging, OWN_FOLDERS[i]), 0755, staging->error))
            return false;
    for (size_t i = 0; i < LENGTH(OWN_FILES); i++) {
        const char *path = inside(staging, OWN_FILES[i].path);
        const char *text = OWN_FILES[i].text;
        if (!folder_make(path_parent(staging->pool, path), 0755, staging->error))
            return false;
        if (!file_create(path, text, strlen(text), 0644, staging->error))
            return false;
    }
    for (size_t i = 0; i < LENGTH(OWN_LINKS); i++)
        if (!mount_symlink(OWN_LINKS[i].text, inside(staging, OWN_LINKS[i].path), staging->error))
            return false;
    return runner_script_write(&staging->plan->settings, inside(staging, STAGING_ROOT_SHARED_BIN),
                               staging->error);
}

/* A cell's /etc is read-only, so a cell cannot make a mount point there. It is made here. */
static bool add_mounts_in_etc(const StagingRoot *staging) {
    EACH (mount, staging->plan->mounts) {
        if (!path_within(mount->target, "/etc"))
            continue;
        const char *place = pool_printf(staging->pool, STAGING_ROOT_SYSTEM "%s", mount->target);
        if (file_exists(inside(staging, place)))
            continue;
        if (!show(staging, mount->source, place))
            return false;
    }
    return true;
}

static bool add_default_time_zone(const StagingRoot *staging) {
    const char *link = inside(staging, STAGING_ROOT_SYSTEM "/etc/localtime");
    if (file_exists(link))
        return true;
    return mount_symlink("/usr/share/zoneinfo/Etc/UTC", link, staging->error);
}

static bool add_step_disk(const StagingRoot *staging, size_t lane, size_t step) {
    const char *disk = layer_disk(staging->pool, staging->root, lane, step);
    if (!mount_disk(disk, staging->plan->settings.disk, staging->error))
        return false;

    /* Root mounts the disk, but the step writes to it as the user that the launcher becomes. */
    if (geteuid() == 0 && chown(disk, UNPRIVILEGED_USER, UNPRIVILEGED_USER) != 0)
        return FAIL_ERRNO(staging->error, "cannot hand over %s", disk);
    return true;
}

static bool add_from_plan_folder(const StagingRoot *staging, const char *name, unsigned rules) {
    const char *source = pool_printf(staging->pool, "%s%s", staging->plan->folder, name);
    return mount_bind(source, inside(staging, name), rules, staging->error);
}

static bool add_step(const StagingRoot *staging, size_t step) {
    const PlanSettings *setup = &staging->plan->settings;
    for (size_t lane = 0; lane <= setup->lanes; lane++)
        if (!add_step_disk(staging, lane, step))
            return false;

    if (!setup->has_inputs[step])
        return true;
    const char *result = layer_result(staging->pool, "", setup, step);
    return add_from_plan_folder(staging, result, MOUNT_NO_SETUID | MOUNT_NO_DEVICES);
}

/* Adds what workspaces and checks are made from. Supervisors write to some of these folders. A cell
 * keeps only the parts that rootfs.c mounts for it. */
static bool add_trees(const StagingRoot *staging) {
    const PlanSettings *setup = &staging->plan->settings;
    if (!setup->has_snapshot)
        return true;
    for (size_t step = 0; step < setup->steps; step++)
        if (!add_step(staging, step))
            return false;

    if (!add_from_plan_folder(staging, SANDBOX_SNAPSHOT, MOUNT_SEALED))
        return false;
    if (!add_from_plan_folder(staging, SANDBOX_VIEWS, MOUNT_SEALED))
        return false;
    return mount_fresh("tmpfs", inside(staging, STAGING_ROOT_SPLIT), MS_NODEV, "mode=755",
                       staging->error);
}

/* Tries an overlay on the snapshot. The trial is mounted outside the staging root, so it goes away
 * with the host's root. */
static bool can_overlay(const StagingRoot *staging) {
    const PlanSettings *setup = &staging->plan->settings;
    if (!setup->has_snapshot || setup->wants_copies)
        return false;

    const char *trial = path_join(staging->pool, staging->plan->folder, "trial");
    Error ignored;
    if (!mount_disk(trial, MIB, &ignored))
        return false;

    /* An overlay needs user attributes on its upper layer, which tmpfs has had since Linux 6.6. */
    if (setxattr(trial, "user.trial", "", 0, 0) != 0)
        return false;

    /* Relative paths, because a comma or a colon in the host's path would break the options. */
    if (chdir(staging->root) != 0)
        return false;
    if (chdir("." SANDBOX_SNAPSHOT) != 0)
        return false;
    return mount_overlay(".", "../../trial", path_join(staging->pool, trial, "merged"), &ignored);
}

static bool set_propagation(const char *path, unsigned long kind, Error *error) {
    if (mount(NULL, path, NULL, kind, NULL) != 0)
        return FAIL_ERRNO(error, "cannot make the mounts at %s private", path);
    return true;
}

bool staging_root_has_system_path(const char *path) {
    SCOPED_POOL(local);
    const char *place = pool_printf(local, STAGING_ROOT_SYSTEM "%s", path);
    for (size_t i = 0; i < LENGTH(SYSTEM_FOLDERS); i++)
        if (path_within(path, SYSTEM_FOLDERS[i]))
            return true;
    for (size_t i = 0; i < LENGTH(ETC_PATTERNS); i++)
        if (fnmatch(path_join(local, "/etc", ETC_PATTERNS[i]), path, FNM_LEADING_DIR) == 0)
            return true;
    for (size_t i = 0; i < LENGTH(OWN_FILES); i++)
        if (same(OWN_FILES[i].path, place))
            return true;
    return path_within(path, "/proc") || path_within(path, "/dev");
}

static bool fill(const StagingRoot *staging) {
    if (!add_own_files(staging))
        return false;
    if (!add_trees(staging))
        return false;
    if (!add_host_files(staging))
        return false;
    if (!add_mounts_in_etc(staging))
        return false;

    /* After the mounts in /etc, because the policy may mount the host's time zone. */
    if (!add_default_time_zone(staging))
        return false;
    return live_mounts_add_to_staging_root(staging->plan, LAUNCHER_CHANNEL, staging->root,
                                           staging->error);
}

bool staging_root_build(const SandboxPlan *plan, bool *uses_overlays, Error *error) {
    SCOPED_POOL(local);
    const char *root = path_join(local, plan->folder, "yard");
    const StagingRoot staging = {.pool = local, .plan = plan, .root = root, .error = error};
    *uses_overlays = false;

    /* Otherwise what the host mounts later would appear here, without our restrictions. */
    if (!set_propagation("/", MS_REC | MS_PRIVATE, error))
        return false;
    if (!mount_fresh("tmpfs", root, MS_NODEV, "mode=755", error))
        return false;

    /* While it is filled, the staging root is unbindable. Otherwise a recursive mount of a folder
     * above it would take all of it along, hidden checks included. */
    if (!set_propagation(root, MS_UNBINDABLE, error))
        return false;
    if (!fill(&staging))
        return false;
    *uses_overlays = can_overlay(&staging);
    if (!set_propagation(root, MS_PRIVATE, error))
        return false;

    /* From here on, the host's other files are out of reach. */
    if (!mount_pivot(root, OLD_ROOT, error))
        return false;
    if (!mount_detach(OLD_ROOT, error))
        return false;

    /* Last, because mount_detach removes a folder from the root. */
    return mount_restrict("/", MOUNT_SEALED, error);
}
