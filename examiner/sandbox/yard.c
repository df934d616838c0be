#include "examiner/sandbox/yard.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/launcher.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/layout.h"
#include "examiner/sandbox/live.h"
#include "examiner/sandbox/mounts.h"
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
        {YARD_SYSTEM "/etc/passwd",
         "root:x:0:0::/root:/bin/sh\n" CELL_NAME ":x:1000:1000::" CELL_HOME
         ":/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"},
        {YARD_SYSTEM "/etc/group", "root:x:0:\n" CELL_NAME ":x:1000:\nnogroup:x:65534:\n"},
        {YARD_SYSTEM "/etc/hosts", "127.0.0.1 localhost " CELL_NAME "\n::1 localhost\n"},
        {YARD_SYSTEM "/etc/hostname", CELL_NAME "\n"},
        {YARD_SYSTEM "/etc/machine-id", "77617272616e742063656c6c20696421\n"},
        {YARD_SYSTEM "/etc/timezone", "Etc/UTC\n"},
        {YARD_SYSTEM "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"},
},
  OWN_LINKS[] = {
      {YARD_SYSTEM "/dev/fd", "/proc/self/fd"},
      {YARD_SYSTEM "/dev/stdin", "/proc/self/fd/0"},
      {YARD_SYSTEM "/dev/stdout", "/proc/self/fd/1"},
      {YARD_SYSTEM "/dev/stderr", "/proc/self/fd/2"},
      {YARD_SYSTEM "/dev/ptmx", "pts/ptmx"},
      {YARD_SYSTEM "/etc/mtab", "/proc/self/mounts"},
};

static const char *const OWN_FOLDERS[] = {YARD_SYSTEM "/dev/shm", YARD_SYSTEM "/dev/pts",
                                          YARD_SYSTEM SYSFS_CGROUP, YARD_JOB, YARD_CELL};

typedef struct {
    Pool *pool;
    const SandboxPlan *plan;
    const char *root;
    Error *error;
} Yard;

static const char *inside(const Yard *yard, const char *path) {
    return pool_printf(yard->pool, "%s%s", yard->root, path);
}

/* Shows a real path of the host read-only, without the private paths that lie in it. It may be
 * the builder's, who could swap it for a link to what is to be covered. */
static bool show(const Yard *yard, const char *source, const char *place) {
    const char *target = inside(yard, place);
    const char *pinned = NULL;
    if (!file_pin(yard->pool, source, &pinned, yard->error) ||
        !mount_bind(pinned, target, MOUNT_SEALED, yard->error))
        return false;
    EACH (path, yard->plan->private_paths)
        if (path_within(*path, source) &&
            !mount_cover(same(*path, source)
                             ? target
                             : path_join(yard->pool, target, path_below(*path, source)),
                         yard->error))
            return false;
    return true;
}

/* A link among the system folders stays a link; one in /etc may lead out of what cells have. */
static bool show_system(const Yard *yard, const char *path) {
    const char *place = pool_printf(yard->pool, YARD_SYSTEM "%s", path);
    const char *real = NULL;
    if (access(path, F_OK) != 0)
        return true;
    if (!path_resolve(yard->pool, path, &real, yard->error))
        return false;
    if (!same(path, real) && !same(path, "/usr") && path_within(real, "/usr"))
        return mount_symlink(real, inside(yard, place), yard->error);
    return show(yard, real, place);
}

static bool show_setting(const Yard *yard, const char *pattern) {
    glob_t found = {0};
    const int status = glob(path_join(yard->pool, "/etc", pattern), 0, NULL, &found);
    bool shown = status == 0 || status == GLOB_NOMATCH || FAIL(yard->error, "cannot list /etc");
    for (size_t i = 0; shown && i < found.gl_pathc; i++)
        shown = show_system(yard, found.gl_pathv[i]);
    globfree(&found);
    return shown;
}

/* It sets variables for every COBOL program, which may be a database's password. */
static bool hide_cobol_variables(const Yard *yard) {
    const char *place = inside(yard, YARD_SYSTEM "/etc/gnucobol/runtime.cfg");
    return !file_exists(place) || mount_bind("/dev/null", place, MOUNT_READ_ONLY, yard->error);
}

static bool add_host_files(const Yard *yard) {
    for (size_t i = 0; i < LENGTH(SYSTEM); i++)
        if (!show_system(yard, SYSTEM[i]))
            return false;
    for (size_t i = 0; i < LENGTH(SETTINGS); i++)
        if (!show_setting(yard, SETTINGS[i]))
            return false;
    if (!hide_cobol_variables(yard))
        return false;
    for (size_t i = 0; i < LENGTH(DEVICES); i++)
        if (!mount_bind(path_join(yard->pool, "/dev", DEVICES[i]),
                        path_join(yard->pool, inside(yard, YARD_SYSTEM "/dev"), DEVICES[i]),
                        MOUNT_READ_ONLY | MOUNT_NO_SETUID, yard->error))
            return false;
    for (size_t i = 0; i < yard->plan->mounts.count; i++)
        if (!show(yard, yard->plan->mounts.items[i].source,
                  pool_printf(yard->pool, YARD_MOUNTS "/%zu", i)))
            return false;
    /* The kernel mounts a new /proc only where a whole one is already in view. */
    return mount_bind("/proc", inside(yard, YARD_PROC), 0, yard->error);
}

static bool add_own_files(const Yard *yard) {
    for (size_t i = 0; i < LENGTH(OWN_FOLDERS); i++)
        if (!folder_make(inside(yard, OWN_FOLDERS[i]), 0755, yard->error))
            return false;
    for (size_t i = 0; i < LENGTH(OWN_FILES); i++) {
        const char *path = inside(yard, OWN_FILES[i].path);
        const char *text = OWN_FILES[i].text;
        if (!folder_make(path_parent(yard->pool, path), 0755, yard->error) ||
            !file_create(path, text, strlen(text), 0644, yard->error))
            return false;
    }
    for (size_t i = 0; i < LENGTH(OWN_LINKS); i++)
        if (!mount_symlink(OWN_LINKS[i].text, inside(yard, OWN_LINKS[i].path), yard->error))
            return false;
    return runner_script_write(&yard->plan->terms, inside(yard, YARD_SHARED_BIN), yard->error);
}

/* A cell's /etc is read-only, so it is here that a mount in it gets its place. */
static bool add_mounted_settings(const Yard *yard) {
    EACH (mount, yard->plan->mounts) {
        const char *place = pool_printf(yard->pool, YARD_SYSTEM "%s", mount->target);
        if (path_within(mount->target, "/etc") && !file_exists(inside(yard, place)) &&
            !show(yard, mount->source, place))
            return false;
    }
    return true;
}

/* Last, since the policy may mount the host's. */
static bool add_time_zone(const Yard *yard) {
    const char *link = inside(yard, YARD_SYSTEM "/etc/localtime");
    return file_exists(link) || mount_symlink("/usr/share/zoneinfo/Etc/UTC", link, yard->error);
}

/* Root mounts it, but the step writes there as the user that the launcher then becomes. */
static bool add_step_disk(const Yard *yard, size_t lane, size_t step) {
    const char *disk = layer_disk(yard->pool, yard->root, lane, step);
    return mount_disk(disk, yard->plan->terms.disk, yard->error) &&
           (geteuid() != 0 || chown(disk, UNPRIVILEGED_USER, UNPRIVILEGED_USER) == 0 ||
            FAIL_ERRNO(yard->error, "cannot hand over %s", disk));
}

static bool add_staged(const Yard *yard, const char *name, unsigned rules) {
    return mount_bind(pool_printf(yard->pool, "%s%s", yard->plan->folder, name), inside(yard, name),
                      rules, yard->error);
}

/* Wardens write in some of these. No cell keeps any but through a mount of its own. */
static bool add_trees(const Yard *yard) {
    const PlanTerms *terms = &yard->plan->terms;
    if (!terms->has_snapshot)
        return true;
    for (size_t i = 0; i < terms->steps; i++) {
        for (size_t lane = 0; lane <= terms->lanes; lane++)
            if (!add_step_disk(yard, lane, i))
                return false;
        if (terms->has_inputs[i] && !add_staged(yard, layer_result(yard->pool, "", terms, i),
                                                MOUNT_NO_SETUID | MOUNT_NO_DEVICES))
            return false;
    }
    return add_staged(yard, SANDBOX_SNAPSHOT, MOUNT_SEALED) &&
           add_staged(yard, SANDBOX_VIEWS, MOUNT_SEALED) &&
           mount_fresh("tmpfs", inside(yard, YARD_SPLIT), MS_NODEV, "mode=755", yard->error);
}

/* An overlay needs user attributes on its upper layer, which tmpfs has had since Linux 6.6. The
 * trial is made outside the yard, and goes with the host's root. */
static bool can_overlay(const Yard *yard) {
    const char *trial = path_join(yard->pool, yard->plan->folder, "trial");
    Error refusal;
    return yard->plan->terms.has_snapshot && !yard->plan->terms.wants_copies &&
           mount_disk(trial, MIB, &refusal) && setxattr(trial, "user.trial", "", 0, 0) == 0 &&
           chdir(yard->root) == 0 && chdir("." SANDBOX_SNAPSHOT) == 0 &&
           mount_overlay(".", "../../trial", path_join(yard->pool, trial, "merged"), &refusal);
}

static bool set_propagation(const char *path, unsigned long kind, Error *error) {
    return mount(NULL, path, NULL, kind, NULL) == 0 ||
           FAIL_ERRNO(error, "cannot make the mounts at %s private", path);
}

bool yard_has_system_path(const char *path) {
    SCOPED_POOL(local);
    const char *place = pool_printf(local, YARD_SYSTEM "%s", path);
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

bool yard_build(const SandboxPlan *plan, bool *uses_overlays, Error *error) {
    SCOPED_POOL(local);
    const Yard yard = {local, plan, path_join(local, plan->folder, "yard"), error};
    /* Unbindable while it is built, or a mount of a folder above it would take it along. */
    const bool is_filled = set_propagation("/", MS_REC | MS_PRIVATE, error) &&
                           mount_fresh("tmpfs", yard.root, MS_NODEV, "mode=755", error) &&
                           set_propagation(yard.root, MS_UNBINDABLE, error) &&
                           add_own_files(&yard) && add_trees(&yard) && add_host_files(&yard) &&
                           add_mounted_settings(&yard) && add_time_zone(&yard) &&
                           live_add_to_yard(plan, LAUNCHER_CHANNEL, yard.root, error);
    *uses_overlays = is_filled && can_overlay(&yard);
    return is_filled && set_propagation(yard.root, MS_PRIVATE, error) &&
           mount_pivot(yard.root, OLD_ROOT, error) && mount_detach(OLD_ROOT, error) &&
           mount_restrict("/", MOUNT_SEALED, error);
}
