#include "examiner/sandbox/staging_root.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/launcher.h"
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

static const char *const SYSTEM[] = {"/usr",   "/bin",   "/sbin",   "/lib",
                                     "/lib32", "/lib64", "/libx32", SYSFS_PROCESSORS};

/* Of /etc, only what programs need in order to run: the rest may hold the host's secrets. So
 * may other files of these programs, such as the API keys in chromium.d. */
static const char *const SETTINGS[] = {"alternatives",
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

static const struct {
    const char *path;
    const char *text;
} OWN_FILES[] =
    {
        {STAGING_ROOT_SYSTEM "/etc/passwd",
         "root:x:0:0::/root:/bin/sh\n" CELL_NAME ":x:1000:1000::" CELL_HOME
         ":/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"},
        {STAGING_ROOT_SYSTEM "/etc/group", "root:x:0:\n" CELL_NAME ":x:1000:\nnogroup:x:65534:\n"},
        {STAGING_ROOT_SYSTEM "/etc/hosts", "127.0.0.1 localhost " CELL_NAME "\n::1 localhost\n"},
        {STAGING_ROOT_SYSTEM "/etc/hostname", CELL_NAME "\n"},
        {STAGING_ROOT_SYSTEM "/etc/machine-id", "77617272616e742063656c6c20696421\n"},
        {STAGING_ROOT_SYSTEM "/etc/timezone", "Etc/UTC\n"},
        {STAGING_ROOT_SYSTEM "/etc/nsswitch.conf",
         "passwd: files\ngroup: files\nhosts: files dns\n"},
},
  OWN_LINKS[] = {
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
    const char *root;
    Error *error;
} StagingRoot;

static const char *inside(const StagingRoot *staging_root, const char *path) {
    return pool_printf(staging_root->pool, "%s%s", staging_root->root, path);
}

/* Shows a real path of the host read-only, without the private paths that lie in it. It may be
 * the builder's, who could swap it for a link to what is to be covered. */
static bool show(const StagingRoot *staging_root, const char *source, const char *place) {
    const char *target = inside(staging_root, place);
    const char *pinned = NULL;
    if (!file_pin(staging_root->pool, source, &pinned, staging_root->error) ||
        !mount_bind(pinned, target, MOUNT_SEALED, staging_root->error))
        return false;
    EACH (path, staging_root->plan->private_paths)
        if (path_within(*path, source) &&
            !mount_cover(same(*path, source)
                             ? target
                             : path_join(staging_root->pool, target, path_below(*path, source)),
                         staging_root->error))
            return false;
    return true;
}

/* A link among the system folders stays a link; one in /etc may lead out of what cells have. */
static bool show_system(const StagingRoot *staging_root, const char *path) {
    const char *place = pool_printf(staging_root->pool, STAGING_ROOT_SYSTEM "%s", path);
    const char *real = NULL;
    if (access(path, F_OK) != 0)
        return true;
    if (!path_resolve(staging_root->pool, path, &real, staging_root->error))
        return false;
    if (!same(path, real) && !same(path, "/usr") && path_within(real, "/usr"))
        return mount_symlink(real, inside(staging_root, place), staging_root->error);
    return show(staging_root, real, place);
}

static bool show_setting(const StagingRoot *staging_root, const char *pattern) {
    glob_t found = {0};
    const int status = glob(path_join(staging_root->pool, "/etc", pattern), 0, NULL, &found);
    bool shown =
        status == 0 || status == GLOB_NOMATCH || FAIL(staging_root->error, "cannot list /etc");
    for (size_t i = 0; shown && i < found.gl_pathc; i++)
        shown = show_system(staging_root, found.gl_pathv[i]);
    globfree(&found);
    return shown;
}

/* It sets variables for every COBOL program, which may be a database's password. */
static bool hide_cobol_variables(const StagingRoot *staging_root) {
    const char *place = inside(staging_root, STAGING_ROOT_SYSTEM "/etc/gnucobol/runtime.cfg");
    return !file_exists(place) ||
           mount_bind("/dev/null", place, MOUNT_READ_ONLY, staging_root->error);
}

static bool add_host_files(const StagingRoot *staging_root) {
    for (size_t i = 0; i < LENGTH(SYSTEM); i++)
        if (!show_system(staging_root, SYSTEM[i]))
            return false;
    for (size_t i = 0; i < LENGTH(SETTINGS); i++)
        if (!show_setting(staging_root, SETTINGS[i]))
            return false;
    if (!hide_cobol_variables(staging_root))
        return false;
    for (size_t i = 0; i < LENGTH(DEVICES); i++)
        if (!mount_bind(path_join(staging_root->pool, "/dev", DEVICES[i]),
                        path_join(staging_root->pool,
                                  inside(staging_root, STAGING_ROOT_SYSTEM "/dev"), DEVICES[i]),
                        MOUNT_READ_ONLY | MOUNT_NO_SETUID, staging_root->error))
            return false;
    for (size_t i = 0; i < staging_root->plan->mounts.count; i++)
        if (!show(staging_root, staging_root->plan->mounts.items[i].source,
                  pool_printf(staging_root->pool, STAGING_ROOT_MOUNTS "/%zu", i)))
            return false;
    /* The kernel mounts a new /proc only where a whole one is already in view. */
    return mount_bind("/proc", inside(staging_root, STAGING_ROOT_PROC), 0, staging_root->error);
}

static bool add_own_files(const StagingRoot *staging_root) {
    for (size_t i = 0; i < LENGTH(OWN_FOLDERS); i++)
        if (!folder_make(inside(staging_root, OWN_FOLDERS[i]), 0755, staging_root->error))
            return false;
    for (size_t i = 0; i < LENGTH(OWN_FILES); i++) {
        const char *path = inside(staging_root, OWN_FILES[i].path);
        const char *text = OWN_FILES[i].text;
        if (!folder_make(path_parent(staging_root->pool, path), 0755, staging_root->error) ||
            !file_create(path, text, strlen(text), 0644, staging_root->error))
            return false;
    }
    for (size_t i = 0; i < LENGTH(OWN_LINKS); i++)
        if (!mount_symlink(OWN_LINKS[i].text, inside(staging_root, OWN_LINKS[i].path),
                           staging_root->error))
            return false;
    return runner_script_write(&staging_root->plan->terms,
                               inside(staging_root, STAGING_ROOT_SHARED_BIN), staging_root->error);
}

/* A cell's /etc is read-only, so it is here that a mount in it gets its place. */
static bool add_mounted_settings(const StagingRoot *staging_root) {
    EACH (mount, staging_root->plan->mounts) {
        const char *place =
            pool_printf(staging_root->pool, STAGING_ROOT_SYSTEM "%s", mount->target);
        if (path_within(mount->target, "/etc") && !file_exists(inside(staging_root, place)) &&
            !show(staging_root, mount->source, place))
            return false;
    }
    return true;
}

/* Last, since the policy may mount the host's. */
static bool add_time_zone(const StagingRoot *staging_root) {
    const char *link = inside(staging_root, STAGING_ROOT_SYSTEM "/etc/localtime");
    return file_exists(link) ||
           mount_symlink("/usr/share/zoneinfo/Etc/UTC", link, staging_root->error);
}

/* Root mounts it, but the step writes there as the user that the launcher then becomes. */
static bool add_step_disk(const StagingRoot *staging_root, size_t lane, size_t step) {
    const char *disk = layer_disk(staging_root->pool, staging_root->root, lane, step);
    return mount_disk(disk, staging_root->plan->terms.disk, staging_root->error) &&
           (geteuid() != 0 || chown(disk, UNPRIVILEGED_USER, UNPRIVILEGED_USER) == 0 ||
            FAIL_ERRNO(staging_root->error, "cannot hand over %s", disk));
}

static bool add_staged(const StagingRoot *staging_root, const char *name, unsigned rules) {
    return mount_bind(pool_printf(staging_root->pool, "%s%s", staging_root->plan->folder, name),
                      inside(staging_root, name), rules, staging_root->error);
}

/* Wardens write in some of these. No cell keeps any but through a mount of its own. */
static bool add_trees(const StagingRoot *staging_root) {
    const PlanSettings *terms = &staging_root->plan->terms;
    if (!terms->has_snapshot)
        return true;
    for (size_t i = 0; i < terms->steps; i++) {
        for (size_t lane = 0; lane <= terms->lanes; lane++)
            if (!add_step_disk(staging_root, lane, i))
                return false;
        if (terms->has_inputs[i] &&
            !add_staged(staging_root, layer_result(staging_root->pool, "", terms, i),
                        MOUNT_NO_SETUID | MOUNT_NO_DEVICES))
            return false;
    }
    return add_staged(staging_root, SANDBOX_SNAPSHOT, MOUNT_SEALED) &&
           add_staged(staging_root, SANDBOX_VIEWS, MOUNT_SEALED) &&
           mount_fresh("tmpfs", inside(staging_root, STAGING_ROOT_SPLIT), MS_NODEV, "mode=755",
                       staging_root->error);
}

/* An overlay needs user attributes on its upper layer, which tmpfs has had since Linux 6.6. The
 * trial is made outside the staging root, and goes with the host's root. */
static bool can_overlay(const StagingRoot *staging_root) {
    const char *trial = path_join(staging_root->pool, staging_root->plan->folder, "trial");
    Error refusal;
    return staging_root->plan->terms.has_snapshot && !staging_root->plan->terms.wants_copies &&
           mount_disk(trial, MIB, &refusal) && setxattr(trial, "user.trial", "", 0, 0) == 0 &&
           chdir(staging_root->root) == 0 && chdir("." SANDBOX_SNAPSHOT) == 0 &&
           mount_overlay(".", "../../trial", path_join(staging_root->pool, trial, "merged"),
                         &refusal);
}

static bool set_propagation(const char *path, unsigned long kind, Error *error) {
    return mount(NULL, path, NULL, kind, NULL) == 0 ||
           FAIL_ERRNO(error, "cannot make the mounts at %s private", path);
}

bool staging_root_has_system_path(const char *path) {
    SCOPED_POOL(local);
    const char *place = pool_printf(local, STAGING_ROOT_SYSTEM "%s", path);
    for (size_t i = 0; i < LENGTH(SYSTEM); i++)
        if (path_within(path, SYSTEM[i]))
            return true;
    for (size_t i = 0; i < LENGTH(SETTINGS); i++)
        if (fnmatch(path_join(local, "/etc", SETTINGS[i]), path, FNM_LEADING_DIR) == 0)
            return true;
    for (size_t i = 0; i < LENGTH(OWN_FILES); i++)
        if (same(OWN_FILES[i].path, place))
            return true;
    return path_within(path, "/proc") || path_within(path, "/dev");
}

bool staging_root_build(const SandboxPlan *plan, bool *uses_overlays, Error *error) {
    SCOPED_POOL(local);
    const StagingRoot staging_root = {local, plan, path_join(local, plan->folder, "yard"), error};
    /* Unbindable while it is built, or a mount of a folder above it would take it along. */
    const bool is_filled =
        set_propagation("/", MS_REC | MS_PRIVATE, error) &&
        mount_fresh("tmpfs", staging_root.root, MS_NODEV, "mode=755", error) &&
        set_propagation(staging_root.root, MS_UNBINDABLE, error) && add_own_files(&staging_root) &&
        add_trees(&staging_root) && add_host_files(&staging_root) &&
        add_mounted_settings(&staging_root) && add_time_zone(&staging_root) &&
        live_add_to_staging_root(plan, LAUNCHER_CHANNEL, staging_root.root, error);
    *uses_overlays = is_filled && can_overlay(&staging_root);
    return is_filled && set_propagation(staging_root.root, MS_PRIVATE, error) &&
           mount_pivot(staging_root.root, OLD_ROOT, error) && mount_detach(OLD_ROOT, error) &&
           mount_restrict("/", MOUNT_SEALED, error);
}
