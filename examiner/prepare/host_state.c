#include "examiner/prepare/host_state.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "policy/separation.h"

#include <fts.h>
#include <string.h>

typedef enum {
    DEPTH_ENTRIES, /* what lies directly in it */
    DEPTH_FOLDERS, /* every folder below it: an installer replaces files, which changes those */
    DEPTH_ALL,
} Depth;

/* Package managers keep their records in the first few, which so stand for all of /usr. */
static const struct {
    const char *path;
    Depth depth;
} SYSTEM[] = {{"/var/lib/dpkg/status", DEPTH_ENTRIES},
              {"/var/lib/rpm/Packages", DEPTH_ENTRIES},
              {"/var/lib/rpm/rpmdb.sqlite", DEPTH_ENTRIES},
              {"/usr/lib/sysimage/rpm/Packages.db", DEPTH_ENTRIES},
              {"/var/lib/pacman/local", DEPTH_ENTRIES},
              {"/lib/apk/db/installed", DEPTH_ENTRIES},
              {"/etc/ld.so.cache", DEPTH_ENTRIES},
              {"/usr/bin", DEPTH_ENTRIES},
              {"/usr/local/bin", DEPTH_ENTRIES},
              {"/usr/local", DEPTH_FOLDERS},
              {"/usr/lib/node_modules", DEPTH_FOLDERS}};

static void close_walk(void *walk) {
    (void)fts_close(walk);
}

static void add_entry(Hasher *hasher, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    const int64_t facts[] = {file_change_time(&status), status.st_size};
    hasher_add(hasher, path, strlen(path) + 1);
    hasher_add(hasher, facts, sizeof facts);
}

/* What cannot be read here, no cell can read. Cells have no private path either, and those change
 * with each run. */
static bool add_tree(Hasher *hasher, const char *path, Depth depth, const Strings *private_paths,
                     Error *error) {
    SCOPED_POOL(local);
    char *const paths[] = {pool_printf(local, "%s", path), NULL};
    FTS *walk = fts_open(paths, FTS_PHYSICAL | FTS_NOSTAT | FTS_NOCHDIR | FTS_COMFOLLOW, NULL);
    if (!walk)
        return FAIL_ERRNO(error, "cannot list %s", path);
    pool_defer(local, close_walk, walk);
    for (FTSENT *entry = NULL; (entry = fts_read(walk));) {
        const bool is_folder = entry->fts_info == FTS_D;
        const bool is_private = strings_has(private_paths, entry->fts_path);
        const bool is_too_deep = depth == DEPTH_ENTRIES && entry->fts_level > 0;
        if (is_folder && (is_private || is_too_deep) && fts_set(walk, entry, FTS_SKIP) != 0)
            return FAIL_ERRNO(error, "cannot list %s", path);
        if (is_folder && !interrupt_check(error))
            return false;
        if (!is_private && (is_folder || depth != DEPTH_FOLDERS))
            add_entry(hasher, entry->fts_path);
    }
    return true;
}

bool host_state(const Project *project, Digest *state, Error *error) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    Strings private_paths = separation_private_paths(local, project);
    if (project->workspace.real)
        VEC_PUSH(local, &private_paths, project->workspace.real);
    for (size_t i = 0; i < LENGTH(SYSTEM); i++)
        if (!add_tree(hasher, SYSTEM[i].path, SYSTEM[i].depth, &private_paths, error))
            return false;
    EACH (mount, project->mounts)
        if (!add_tree(hasher, mount->place.real, DEPTH_ALL, &private_paths, error))
            return false;
    *state = hasher_finish(hasher);
    return true;
}
