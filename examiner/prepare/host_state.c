#include "examiner/prepare/host_state.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "policy/separation.h"

#include <fts.h>
#include <string.h>

typedef enum {
    DEPTH_ENTRIES, /* the path and its direct children */
    DEPTH_FOLDERS, /* every folder below the path: an installer replaces files, which changes their
                      folders */
    DEPTH_ALL,
} Depth;

/* The first rows are package managers' databases, which stand in for all of /usr. */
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

/* Skips what we cannot read, since no cell can read it either. Also skips private paths, which
 * cells never see and which change with each run. */
static bool add_tree(Hasher *hasher, const char *path, Depth depth, const Strings *private_paths,
                     Error *error) {
    SCOPED_POOL(local);
    char *const paths[] = {pool_printf(local, "%s", path), NULL};
    FTS *walk = fts_open(paths, FTS_PHYSICAL | FTS_NOSTAT | FTS_NOCHDIR | FTS_COMFOLLOW, NULL);
    if (!walk)
        return FAIL_ERRNO(error, "cannot list %s", path);
    pool_defer(local, close_walk, walk);

    for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        const bool is_folder = entry->fts_info == FTS_D;
        const bool is_private = strings_has(private_paths, entry->fts_path);
        const bool is_too_deep = depth == DEPTH_ENTRIES && entry->fts_level > 0;
        const bool skips_children = is_folder && (is_private || is_too_deep);
        if (skips_children && fts_set(walk, entry, FTS_SKIP) != 0)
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
